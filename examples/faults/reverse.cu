// Reverses 64 values through shared memory.
__global__ void reverse(int *data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = tile[63 - threadIdx.x];
}

void run_reverse(int *data) { reverse<<<1, 64>>>(data); }
