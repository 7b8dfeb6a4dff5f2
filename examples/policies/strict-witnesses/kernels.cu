__global__ void early(int *data, int n) {
  if (threadIdx.x >= n) return;
  __syncthreads();  // kernvet-expect: all-reach-barrier
  data[threadIdx.x] = 0;
}

__global__ void rows(int *data) {
  __shared__ int tile[2][32];
  tile[0][threadIdx.x] = 0;  // kernvet-expect: index-in-range
}

__global__ void guarded(int *data, int n) {
  __syncthreads();
  if (threadIdx.x < n) data[threadIdx.x] = 0;
}

void run(int *data) { rows<<<1, 64>>>(data); }
