// What nvcc has, and clang with NVIDIA's headers lacks.
#pragma once
#include <type_traits>

#undef __managed__
#define __managed__ __device__

#define __KERNVET_LOAD(name) template <class T> __device__ T name(const T *);
__KERNVET_EACH(__KERNVET_LOAD, __ldca, __ldcg, __ldcs, __ldcv, __ldlu)
#define __KERNVET_STORE(name) template <class T> __device__ void name(T *, std::type_identity_t<T>);
__KERNVET_EACH(__KERNVET_STORE, __stcg, __stcs, __stwb, __stwt)
