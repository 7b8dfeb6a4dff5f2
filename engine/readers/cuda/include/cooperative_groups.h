// CUDA C++ Programming Guide, "Cooperative Groups".
#pragma once

namespace cooperative_groups {

struct thread_group {
  __device__ void sync() const;
  __device__ unsigned thread_rank() const, size() const, num_threads() const;
};

struct thread_block : thread_group {
  __device__ dim3 group_index() const, thread_index() const, group_dim() const, dim_threads() const;
};

struct grid_group : thread_group {
  __device__ unsigned long long thread_rank() const, size() const, num_threads() const,
    block_rank() const, num_blocks() const;
  __device__ dim3 group_dim() const, dim_blocks() const, block_index() const;
  __device__ bool is_valid() const;
};

struct cluster_group : thread_group {
  __device__ unsigned block_rank() const, num_blocks() const;
  __device__ dim3 dim_blocks() const, block_index() const;
  template <class T> __device__ T *map_shared_rank(T *, int) const;
};

struct coalesced_group : thread_group {
  __device__ unsigned meta_group_rank() const, meta_group_size() const, ballot(int) const;
  __device__ int any(int) const, all(int) const;
  template <class T> __device__ T shfl(T, int) const;
  template <class T> __device__ T shfl_up(T, int) const;
  template <class T> __device__ T shfl_down(T, int) const;
  template <class T> __device__ T shfl_xor(T, int) const;
  template <class T> __device__ unsigned match_any(T) const;
  template <class T> __device__ unsigned match_all(T, int &) const;
};

template <unsigned Size, class Parent = void> struct thread_block_tile : coalesced_group {
  template <class Other> __device__ thread_block_tile(const thread_block_tile<Size, Other> &);
  static __device__ constexpr unsigned size() { return Size; }
  static __device__ constexpr unsigned num_threads() { return Size; }
};

// From compute capability 8.0, the device reserves this memory itself.
template <unsigned Threads = 1024> struct alignas(8) block_tile_memory {
#if __CUDA_ARCH__ < 800
  unsigned long long __words[Threads / 32];
#endif
};

__device__ thread_block this_thread_block();
template <unsigned Threads> __device__ thread_block this_thread_block(block_tile_memory<Threads> &);
__device__ grid_group this_grid();
__device__ cluster_group this_cluster();
__device__ coalesced_group coalesced_threads();
__device__ thread_block_tile<1> this_thread();
template <unsigned Size, class Group> __device__ thread_block_tile<Size, Group> tiled_partition(const Group &);
__device__ thread_group tiled_partition(const thread_group &, unsigned);
template <class Group> __device__ coalesced_group binary_partition(const Group &, bool);
template <class Group, class T> __device__ coalesced_group labeled_partition(const Group &, T);

template <class Group> __device__ void sync(const Group &);
template <class Group> __device__ void wait(const Group &);
template <unsigned Stage, class Group> __device__ void wait_prior(const Group &);
template <class Group, class... A> __device__ void memcpy_async(const Group &, A...);

#define __KERNVET_FUNCTOR(name) template <class T> struct name { __device__ T operator()(T, T) const; };
__KERNVET_EACH(__KERNVET_FUNCTOR, plus, less, greater, bit_and, bit_or, bit_xor)
#define __KERNVET_COLLECTIVE(name) \
  template <class Group, class T, class Op = plus<T>> __device__ T name(const Group &, T, Op = {});
__KERNVET_EACH(__KERNVET_COLLECTIVE, reduce, inclusive_scan, exclusive_scan)

}
