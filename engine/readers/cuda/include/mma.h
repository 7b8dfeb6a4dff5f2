// CUDA C++ Programming Guide, "Warp Matrix Functions".
#pragma once
#include <cuda_bf16.h>

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision { struct tf32; }
enum layout_t { mem_row_major, mem_col_major };

template <class T> struct __stored { typedef T type; };
template <> struct __stored<precision::tf32> { typedef float type; };

// How many elements a thread holds is unspecified.
template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
  enum { num_elements = M * N / 32, num_storage_elements = num_elements };
  typedef typename __stored<T>::type element_type, storage_element_type;
  element_type x[num_elements];
};

template <class F, class T> __device__ void fill_fragment(F &, const T &);
template <class F, class T> __device__ void load_matrix_sync(F &, const T *, unsigned, layout_t = mem_row_major);
template <class F, class T> __device__ void store_matrix_sync(T *, const F &, unsigned, layout_t);
template <class D, class A, class B, class C>
__device__ void mma_sync(D &, const A &, const B &, const C &, bool = false);
__device__ float __float_to_tf32(float);

}
