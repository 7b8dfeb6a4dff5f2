// What HIP has beside the runtime under its own prefix.
#pragma once

#define __KERNVET_API(name) hip##name
#include "runtime.h"
#undef __KERNVET_API

#define hipStreamDefault 0 // Programs also pass this flag as a stream.
typedef hipDeviceProp hipDeviceProp_t;
typedef hipDeviceAttr hipDeviceAttribute_t;
#define __KERNVET_ATTRIBUTE(name) constexpr auto hipDeviceAttribute##name = hipDevAttr##name;
__KERNVET_EACH(__KERNVET_ATTRIBUTE, MaxThreadsPerBlock, MaxSharedMemoryPerBlock, WarpSize, ClockRate,
  ComputeCapabilityMajor, ComputeCapabilityMinor, CooperativeLaunch, MaxThreadsPerMultiProcessor)
constexpr auto hipDeviceAttributeMultiprocessorCount = hipDevAttrMultiProcessorCount;
enum { hipHostMallocDefault, hipHostMallocPortable, hipHostMallocMapped, hipHostMallocWriteCombined = 4 };
extern "C" int __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = 0);
__device__ unsigned __lane_id(), __bitextract_u32(unsigned, unsigned, unsigned),
  __bitinsert_u32(unsigned, unsigned, unsigned, unsigned);
__device__ unsigned long long __bitextract_u64(unsigned long long, unsigned, unsigned),
  __bitinsert_u64(unsigned long long, unsigned long long, unsigned, unsigned);
__KERNVET_UPDATE(unsafeAtomicAdd) __KERNVET_UPDATE(unsafeAtomicMin) __KERNVET_UPDATE(unsafeAtomicMax)

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define __KERNVET_LAUNCH_GGL(kernel, grid, block, bytes, stream, ...) \
  kernel<<<(grid), (block), (bytes), (stream)>>>(__VA_ARGS__)
#define hipLaunchKernelGGL(kernel, ...) __KERNVET_LAUNCH_GGL((kernel), __VA_ARGS__)
#define hipThreadIdx_x (threadIdx.x)
#define hipThreadIdx_y (threadIdx.y)
#define hipThreadIdx_z (threadIdx.z)
#define hipBlockIdx_x (blockIdx.x)
#define hipBlockIdx_y (blockIdx.y)
#define hipBlockIdx_z (blockIdx.z)
#define hipBlockDim_x (blockDim.x)
#define hipBlockDim_y (blockDim.y)
#define hipBlockDim_z (blockDim.z)
#define hipGridDim_x (gridDim.x)
#define hipGridDim_y (gridDim.y)
#define hipGridDim_z (gridDim.z)
