// Correct kernels in many of the forms of C++, with their launches.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
namespace cg = cooperative_groups;

__constant__ float weights[4];
__global__ void fill(float *p, int n = 4);

template <class T> struct Dynamic {
  __device__ operator T *() {
    extern __shared__ int words[];
    return (T *)words;
  }
};

struct View {
  float *data;
  int stride = 1;
  __device__ float &operator[](int i) const { return data[i * stride]; }
};

template <class F> __global__ void each(int n, F f) {
  if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) f(i);
}

template <class T, int N> __global__ void __launch_bounds__(N) sum(T *p) {
  T *s = Dynamic<T>();
  s[threadIdx.x] = p[threadIdx.x];
  __syncthreads();
  for (unsigned k = N / 2; k; k >>= 1) {
    if (threadIdx.x < k) s[threadIdx.x] += s[threadIdx.x + k];
    __syncthreads();
  }
  if constexpr (N > 1)
    if (!threadIdx.x) atomicAdd(p, s[0]);
}

__global__ void tiles(View view, half2 *pairs) {
  auto block = cg::this_thread_block();
  auto tile = cg::tiled_partition<32>(block);
  __shared__ float s[2];
  float v = view[block.thread_rank()] * weights[1];
  for (int o = 16; o > 0; o /= 2) v += __shfl_down_sync(~0u, v, o);
  if (tile.thread_rank() == 0) s[tile.meta_group_rank()] = v;
  block.sync();
  pairs[threadIdx.x] += __floats2half2_rn(s[0], s[1]);
}

void host(float *p, half2 *pairs, int n) {
  dim3 block(32);
  block.x = 64;
  if (n < 0 || block.x > 1024) return;
  fill<<<1, block>>>(p);
  each<<<(n + 63) / 64, 64>>>(n, [=] __device__(int i) { p[i] = i; });
  for (int i = 0; i < n; i++) sum<float, 64><<<1, block, 64 * sizeof(float)>>>(p);
  n ? tiles<<<1, 64>>>(View{p}, pairs) : (void)0;
}

__global__ void fill(float *p, int n) { p[threadIdx.x] = n; }
