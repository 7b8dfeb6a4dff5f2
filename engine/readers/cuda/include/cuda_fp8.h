#pragma once
#include <cuda_bf16.h>

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

#define __KERNVET_FP8(name, Bits) struct name { \
  Bits __x; \
  name() = default; \
  template <class... T> explicit __KERNVET_BOTH name(T...); \
  template <class T> explicit __KERNVET_BOTH operator T() const; \
};
#define __KERNVET_FP8S(form) __KERNVET_FP8(__nv_fp8_##form, __nv_fp8_storage_t) \
  __KERNVET_FP8(__nv_fp8x2_##form, __nv_fp8x2_storage_t) __KERNVET_FP8(__nv_fp8x4_##form, __nv_fp8x4_storage_t)
__KERNVET_FP8S(e4m3) __KERNVET_FP8S(e5m2)

__KERNVET_BOTH __nv_fp8_storage_t __nv_cvt_float_to_fp8(float, __nv_saturation_t, __nv_fp8_interpretation_t);
__KERNVET_BOTH __nv_fp8x2_storage_t __nv_cvt_float2_to_fp8x2(float2, __nv_saturation_t, __nv_fp8_interpretation_t);
__KERNVET_BOTH __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t, __nv_fp8_interpretation_t);
__KERNVET_BOTH __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t, __nv_fp8_interpretation_t);
