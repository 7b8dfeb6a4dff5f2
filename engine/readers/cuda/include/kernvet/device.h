// The intrinsics of device code, other than those for floats.
#pragma once

#if defined(__GFX9__) || defined(__GFX8__)
constexpr int warpSize = 64;
#else
constexpr int warpSize = 32;
#endif

extern "C" {
__device__ int printf(const char *, ...);
__device__ void *malloc(size_t), free(void *);
__device__ void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);
__device__ void __assert_fail(const char *, const char *, unsigned, const char *);
__device__ void __syncthreads();
}
__device__ void *operator new(size_t), *operator new[](size_t);
__device__ void operator delete(void *) noexcept, operator delete[](void *) noexcept;
__device__ void operator delete(void *, size_t) noexcept, operator delete[](void *, size_t) noexcept;
__device__ void *operator new(size_t, void *) noexcept, *operator new[](size_t, void *) noexcept;
__device__ void operator delete(void *, void *) noexcept, operator delete[](void *, void *) noexcept;
__device__ long clock();
__device__ long long clock64();
__device__ void __trap(), __brkpt(), __nanosleep(unsigned);

__device__ int __syncthreads_count(int), __syncthreads_and(int), __syncthreads_or(int);
__device__ void __threadfence(), __threadfence_block(), __threadfence_system();

#ifdef __HIP__
typedef unsigned long long __lane_mask;
#else
typedef unsigned __lane_mask;
#endif
__device__ void __syncwarp(__lane_mask = -1);
__device__ __lane_mask __activemask(), __ballot(int), __ballot_sync(__lane_mask, int);
__device__ int __all(int), __any(int);
__device__ int __all_sync(__lane_mask, int), __any_sync(__lane_mask, int), __uni_sync(__lane_mask, int);
template <class T> __device__ __lane_mask __match_any_sync(__lane_mask, T);
template <class T> __device__ __lane_mask __match_all_sync(__lane_mask, T, int *);

#define __KERNVET_SHUFFLE(name) \
  template <class T> __device__ T name(T, int, int = warpSize); \
  template <class T> __device__ T name##_sync(__lane_mask, T, int, int = warpSize);
__KERNVET_EACH(__KERNVET_SHUFFLE, __shfl, __shfl_up, __shfl_down, __shfl_xor)
#define __KERNVET_REDUCE(name) template <class T> __device__ T __reduce_##name##_sync(__lane_mask, T);
__KERNVET_EACH(__KERNVET_REDUCE, add, min, max)
__device__ unsigned __reduce_and_sync(__lane_mask, unsigned), __reduce_or_sync(__lane_mask, unsigned),
  __reduce_xor_sync(__lane_mask, unsigned);

// Templates, so that an overload which a program writes for an older device is preferred.
template <class T> struct __same { typedef T type; };
#define __KERNVET_UPDATE(name) template <class T> __device__ T name(T *, typename __same<T>::type);
#define __KERNVET_ATOMIC(name) \
  __KERNVET_UPDATE(name) __KERNVET_UPDATE(name##_block) __KERNVET_UPDATE(name##_system)
__KERNVET_EACH(__KERNVET_ATOMIC, atomicAdd, atomicSub, atomicExch, atomicMin, atomicMax, atomicInc,
  atomicDec, atomicAnd, atomicOr, atomicXor)
#define __KERNVET_SWAP(name) \
  template <class T> __device__ T name(T *, typename __same<T>::type, typename __same<T>::type);
__KERNVET_EACH(__KERNVET_SWAP, atomicCAS, atomicCAS_block, atomicCAS_system)

#define __KERNVET_LOAD(name) template <class T> __device__ T name(const T *);
__KERNVET_EACH(__KERNVET_LOAD, __ldg, __ldca, __ldcg, __ldcs, __ldcv, __ldlu)
#define __KERNVET_STORE(name) template <class T> __device__ void name(T *, typename __same<T>::type);
__KERNVET_EACH(__KERNVET_STORE, __stcg, __stcs, __stwb, __stwt)
__device__ size_t __cvta_generic_to_shared(const void *), __cvta_generic_to_global(const void *);
__device__ unsigned __isShared(const void *), __isGlobal(const void *), __isLocal(const void *),
  __isConstant(const void *);

__device__ int __clz(int), __clzll(long long), __ffs(int), __ffsll(long long), __popc(unsigned),
  __popcll(unsigned long long), __mul24(int, int), __mulhi(int, int), __hadd(int, int), __rhadd(int, int);
__device__ unsigned __brev(unsigned), __umul24(unsigned, unsigned), __umulhi(unsigned, unsigned),
  __sad(int, int, unsigned), __fns(unsigned, unsigned, int);
__device__ long long __mul64hi(long long, long long);
__device__ unsigned long long __brevll(unsigned long long), __umul64hi(unsigned long long, unsigned long long);
#define __KERNVET_TERNARY(name) __device__ unsigned name(unsigned, unsigned, unsigned);
__KERNVET_EACH(__KERNVET_TERNARY, __byte_perm, __usad, __funnelshift_l, __funnelshift_lc,
  __funnelshift_r, __funnelshift_rc)
#define __KERNVET_DOT(name) __device__ int name(int, int, int); __KERNVET_TERNARY(name)
__KERNVET_EACH(__KERNVET_DOT, __dp4a, __dp2a_lo, __dp2a_hi)
__device__ int __dp4a(char4, char4, int);
#define __KERNVET_PACKED(name) __device__ unsigned __v##name##2(unsigned, unsigned), __v##name##4(unsigned, unsigned);
__KERNVET_EACH(__KERNVET_PACKED, absdiffs, absdiffu, add, addss, addus, avgs, avgu, cmpeq, cmpges,
  cmpgeu, cmpgts, cmpgtu, cmples, cmpleu, cmplts, cmpltu, cmpne, haddu, maxs, maxu, mins, minu, sads,
  sadu, seteq, setne, sub, subss, subus)
__device__ unsigned __vabs2(unsigned), __vabs4(unsigned), __vneg2(unsigned), __vneg4(unsigned);

// Texture and surface objects are numbers.
#define __KERNVET_FETCH(name) \
  template <class T, class... A> __device__ T name(unsigned long long, A...); \
  template <class T, class... A> __device__ void name(T *, unsigned long long, A...);
__KERNVET_EACH(__KERNVET_FETCH, tex1Dfetch, tex1D, tex2D, tex3D, tex1DLod, tex2DLod, tex3DLod,
  tex1DLayered, tex2DLayered, texCubemap, texCubemapLayered, tex2Dgather, tex2DGrad, surf1Dread,
  surf2Dread, surf3Dread, surf2DLayeredread)
#define __KERNVET_SURFACE(name) template <class T, class... A> __device__ void name(T, A...);
__KERNVET_EACH(__KERNVET_SURFACE, surf1Dwrite, surf2Dwrite, surf3Dwrite, surf2DLayeredwrite)
