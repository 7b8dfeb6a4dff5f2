// What a compiler of CUDA or HIP includes before any file. These headers only declare: what a
// built-in does is in engine/rules/helpers/.
#pragma once

#include "each.h"

#ifdef __KERNVET_TOOLKIT__
// clang's ids are properties that call its built-ins. Those below are plain variables.
#define threadIdx __clang_threadIdx
#define blockIdx __clang_blockIdx
#define blockDim __clang_blockDim
#define gridDim __clang_gridDim
#include <__clang_cuda_builtin_vars.h>
#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim
extern const __attribute__((device)) struct uint3 threadIdx, blockIdx;
extern const __attribute__((device)) struct dim3 blockDim, gridDim;
#include <__clang_cuda_runtime_wrapper.h>
#include "additions.h"
#define __KERNVET_BOUND __host__
#else
#include "language.h"
#include "vectors.h"
#include "math_library.h"
#include "device.h"
#define __KERNVET_BOUND __KERNVET_BOTH
#define __KERNVET_API(name) cuda##name
#ifndef __HIP__
#include "runtime.h"
#define cudaStreamDefault 0 // Programs also pass this flag as a stream.
#endif
#undef __KERNVET_API
#ifdef __HIP__
#include "hip.h"
#endif
extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
#endif
#include "textures.h"

// nvcc has these on the host too.
#define __KERNVET_BOUNDS(R, A, B) __KERNVET_BOUND R min(A, B); __KERNVET_BOUND R max(A, B);
#define __KERNVET_INTEGER_BOUNDS(T) __KERNVET_BOUNDS(T, T, T) \
  __KERNVET_BOUNDS(unsigned T, unsigned T, unsigned T) \
  __KERNVET_BOUNDS(unsigned T, T, unsigned T) __KERNVET_BOUNDS(unsigned T, unsigned T, T)
__KERNVET_INTEGER_BOUNDS(int) __KERNVET_INTEGER_BOUNDS(long) __KERNVET_INTEGER_BOUNDS(long long)
__KERNVET_BOUNDS(float, float, float) __KERNVET_BOUNDS(double, double, double)
__KERNVET_BOUNDS(double, float, double) __KERNVET_BOUNDS(double, double, float)

// Most files include some of these, and they cost far less precompiled.
#if __has_include(<features.h>)
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <chrono>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>
#endif

#ifdef __KERNVET_LIBRARIES__
#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#endif
