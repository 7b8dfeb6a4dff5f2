__global__ void unbounded(int *data) { data[threadIdx.x] = 0; }  // kernvet-expect: has-launch-bounds

__global__ void __launch_bounds__(128) bounded(int *data) { data[threadIdx.x] = 0; }

void run(int *data) {
  bounded<<<1, 128>>>(data);
  bounded<<<1, 100>>>(data);  // kernvet-expect: whole-warps
}
