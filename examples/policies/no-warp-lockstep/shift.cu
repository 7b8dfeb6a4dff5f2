__global__ void lockstep(int *data) {
  volatile __shared__ int tile[32];
  tile[threadIdx.x] = data[threadIdx.x];  // kernvet-expect: any-race
  data[threadIdx.x] = tile[threadIdx.x ^ 1];
}

__global__ void ordered(int *data) {
  __shared__ int tile[32];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncwarp();
  data[threadIdx.x] = tile[threadIdx.x ^ 1];
}

void run(int *data) {
  lockstep<<<1, 32>>>(data);
  ordered<<<1, 32>>>(data);
}
