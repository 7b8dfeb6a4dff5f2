// The C library's mathematics, made callable on the device, and what CUDA adds to it.
#pragma once

#define __KERNVET_UNARY(name) __KERNVET_BOTH double name(double); __KERNVET_BOTH float name##f(float);
#define __KERNVET_BINARY(name) \
  __KERNVET_BOTH double name(double, double); __KERNVET_BOTH float name##f(float, float);

#if __has_include(<features.h>)
#include <stdlib.h>
#pragma clang force_cuda_host_device begin
#include <math.h>
#include <cmath>
#include <utility>
#pragma clang force_cuda_host_device end
#else
__KERNVET_EACH(__KERNVET_UNARY, acos, acosh, asin, asinh, atan, atanh, cbrt, ceil, cos, cosh, erf,
  erfc, exp, exp10, exp2, expm1, fabs, floor, lgamma, log, log10, log1p, log2, logb, nearbyint, rint,
  round, sin, sinh, sqrt, tan, tanh, tgamma, trunc)
__KERNVET_EACH(__KERNVET_BINARY, atan2, copysign, fdim, fmax, fmin, fmod, hypot, pow, remainder)
__KERNVET_BOTH double fma(double, double, double);
__KERNVET_BOTH float fmaf(float, float, float);
#endif

__KERNVET_EACH(__KERNVET_UNARY, rsqrt, rcbrt, erfinv, erfcinv, erfcx, normcdf, normcdfinv,
  cyl_bessel_i0, cyl_bessel_i1)
__KERNVET_BINARY(rhypot)
__KERNVET_BOTH float rsqrt(float);

// The host's C library may have these too.
extern "C" {
__device__ int abs(int);
__device__ long labs(long);
__device__ long long llabs(long long);
__device__ double sinpi(double), cospi(double), norm3d(double, double, double);
__device__ float sinpif(float), cospif(float), norm3df(float, float, float), fdividef(float, float);
__device__ void sincospi(double, double *, double *), sincospif(float, float *, float *);
}
__device__ long abs(long);
__device__ long long abs(long long);
__device__ float abs(float), saturate(float);
__device__ double abs(double);
__device__ void sincos(float, float *, float *);
__KERNVET_BOTH unsigned umin(unsigned, unsigned), umax(unsigned, unsigned);
__KERNVET_BOTH long long llmin(long long, long long), llmax(long long, long long);

// The GNU C library has declared the intrinsics of these names, for internal use.
#if !__has_include(<features.h>)
#define __KERNVET_FAST(name) __device__ float name(float);
__KERNVET_EACH(__KERNVET_FAST, __cosf, __exp10f, __expf, __log10f, __log2f, __logf, __sinf, __tanf, __tanhf)
__device__ float __powf(float, float);
__device__ void __sincosf(float, float *, float *);
#endif

#define __KERNVET_ROUNDED(R, name, ...) \
  __device__ R name##_rn(__VA_ARGS__), name##_rz(__VA_ARGS__), name##_ru(__VA_ARGS__), name##_rd(__VA_ARGS__);
#define __KERNVET_ARITHMETIC(name) \
  __KERNVET_ROUNDED(float, __f##name, float, float) __KERNVET_ROUNDED(double, __d##name, double, double)
__KERNVET_EACH(__KERNVET_ARITHMETIC, add, sub, mul, div)
__KERNVET_ROUNDED(float, __fmaf, float, float, float) __KERNVET_ROUNDED(double, __fma, double, double, double)
__KERNVET_ROUNDED(float, __frcp, float) __KERNVET_ROUNDED(double, __drcp, double)
__KERNVET_ROUNDED(float, __fsqrt, float) __KERNVET_ROUNDED(double, __dsqrt, double)
__KERNVET_ROUNDED(float, __double2float, double)
__device__ float __frsqrt_rn(float), __fdividef(float, float), __saturatef(float);

#define __KERNVET_CONVERSIONS(name, T) \
  __KERNVET_ROUNDED(T, __float2##name, float) __KERNVET_ROUNDED(float, __##name##2float, T) \
  __KERNVET_ROUNDED(T, __double2##name, double) __KERNVET_ROUNDED(double, __##name##2double, T)
__KERNVET_CONVERSIONS(int, int) __KERNVET_CONVERSIONS(uint, unsigned)
__KERNVET_CONVERSIONS(ll, long long) __KERNVET_CONVERSIONS(ull, unsigned long long)
__device__ float __int_as_float(int), __uint_as_float(unsigned);
__device__ int __float_as_int(float), __double2hiint(double), __double2loint(double);
__device__ unsigned __float_as_uint(float);
__device__ double __longlong_as_double(long long), __hiloint2double(int, int);
__device__ long long __double_as_longlong(double);
