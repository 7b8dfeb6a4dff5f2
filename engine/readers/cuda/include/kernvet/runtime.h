// The runtime, once for each prefix that __KERNVET_API gives. Host code matters only for the
// launches that it makes, so most functions take any arguments.
#define __KERNVET_NAME(name) __KERNVET_API(name),
#define __KERNVET_ENUM(name, ...) enum __KERNVET_API(name) { __KERNVET_EACH(__KERNVET_NAME, __VA_ARGS__) };
#define __KERNVET_HANDLE(name) typedef struct __KERNVET_API(name) *__KERNVET_API(name##_t);
#define __KERNVET_FUNCTION(name) __KERNVET_BOTH __KERNVET_API(Error_t) __KERNVET_API(name)(...);

__KERNVET_ENUM(Error, Success, ErrorInvalidValue, ErrorMemoryAllocation, ErrorOutOfMemory,
  ErrorInitializationError, ErrorInvalidConfiguration, ErrorInvalidDevice, ErrorNoDevice,
  ErrorInvalidDeviceFunction, ErrorInsufficientDriver, ErrorNotReady, ErrorNotSupported,
  ErrorLaunchFailure, ErrorPeerAccessAlreadyEnabled, ErrorPeerAccessNotEnabled, ErrorAssert, ErrorUnknown)
typedef enum __KERNVET_API(Error) __KERNVET_API(Error_t);
__KERNVET_ENUM(MemcpyKind, MemcpyHostToHost, MemcpyHostToDevice, MemcpyDeviceToHost,
  MemcpyDeviceToDevice, MemcpyDefault)
__KERNVET_ENUM(FuncAttribute, FuncAttributeMaxDynamicSharedMemorySize,
  FuncAttributePreferredSharedMemoryCarveout)
__KERNVET_ENUM(FuncCache, FuncCachePreferNone, FuncCachePreferShared, FuncCachePreferL1, FuncCachePreferEqual)
__KERNVET_ENUM(DeviceAttr, DevAttrMaxThreadsPerBlock, DevAttrMaxSharedMemoryPerBlock, DevAttrWarpSize,
  DevAttrClockRate, DevAttrMultiProcessorCount, DevAttrComputeMode, DevAttrComputeCapabilityMajor,
  DevAttrComputeCapabilityMinor, DevAttrCooperativeLaunch, DevAttrMaxSharedMemoryPerBlockOptin,
  DevAttrMaxThreadsPerMultiProcessor, DevAttrIntegrated, DevAttrMemoryPoolsSupported)
__KERNVET_ENUM(ComputeMode, ComputeModeDefault, ComputeModeExclusive, ComputeModeProhibited)
__KERNVET_ENUM(StreamCaptureStatus, StreamCaptureStatusNone, StreamCaptureStatusActive)
__KERNVET_ENUM(StreamCaptureMode, StreamCaptureModeGlobal, StreamCaptureModeThreadLocal, StreamCaptureModeRelaxed)
__KERNVET_ENUM(Flags, StreamNonBlocking, EventDefault, EventBlockingSync,
  EventDisableTiming, HostAllocDefault, HostAllocPortable, HostAllocMapped, HostAllocWriteCombined,
  HostRegisterDefault, HostRegisterPortable, HostRegisterMapped, DeviceMapHost, MemAttachGlobal,
  MemAttachHost, MemAttachSingle, CpuDeviceId)
__KERNVET_ENUM(ChannelFormatKind, ChannelFormatKindSigned, ChannelFormatKindUnsigned, ChannelFormatKindFloat)
__KERNVET_ENUM(TextureReadMode, ReadModeElementType, ReadModeNormalizedFloat)
__KERNVET_ENUM(TextureFilterMode, FilterModePoint, FilterModeLinear)
__KERNVET_ENUM(TextureAddressMode, AddressModeWrap, AddressModeClamp, AddressModeMirror, AddressModeBorder)
__KERNVET_ENUM(SurfaceBoundaryMode, BoundaryModeZero, BoundaryModeClamp, BoundaryModeTrap)
enum { __KERNVET_API(TextureType1D) = 1, __KERNVET_API(TextureType2D), __KERNVET_API(TextureType3D) };

__KERNVET_EACH(__KERNVET_HANDLE, Event, Array, MipmappedArray, Graph, GraphExec, GraphNode,
  GraphicsResource, MemPool, ExternalMemory, ExternalSemaphore)
typedef struct CUstream_st *__KERNVET_API(Stream_t);
extern const __KERNVET_API(Stream_t) __KERNVET_API(StreamPerThread), __KERNVET_API(StreamLegacy);
typedef unsigned long long __KERNVET_API(TextureObject_t), __KERNVET_API(SurfaceObject_t),
  __KERNVET_API(GraphConditionalHandle), CUtexObject, CUsurfObject;
struct __KERNVET_API(Extent) { size_t width, height, depth; };
struct __KERNVET_API(Pos) { size_t x, y, z; };
struct __KERNVET_API(PitchedPtr) { void *ptr; size_t pitch, xsize, ysize; };
struct __KERNVET_API(ChannelFormatDesc) { int x, y, z, w; __KERNVET_API(ChannelFormatKind) f; };
struct __KERNVET_API(FuncAttributes) {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes;
};
struct __KERNVET_API(DeviceProp) {
  char name[256], gcnArchName[256];
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin,
    sharedMemPerMultiprocessor, memPitch, textureAlignment;
  int major, minor, warpSize, regsPerBlock, maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3],
    multiProcessorCount, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, clockRate,
    memoryClockRate, memoryBusWidth, l2CacheSize, computeMode, integrated, canMapHostMemory,
    concurrentKernels, deviceOverlap, asyncEngineCount, unifiedAddressing, managedMemory,
    concurrentManagedAccess, cooperativeLaunch, pciBusID, pciDeviceID, pciDomainID;
};

__KERNVET_EACH(__KERNVET_FUNCTION, Malloc, MallocHost, MallocManaged, MallocPitch, MallocArray,
  MallocAsync, Malloc3D, Malloc3DArray, HostAlloc, HostMalloc, HostFree, HostRegister, HostUnregister,
  HostGetDevicePointer, Free, FreeHost, FreeArray, FreeAsync, Memcpy, MemcpyAsync, Memcpy2D,
  Memcpy2DAsync, Memcpy3D, MemcpyPeerAsync, MemcpyToArray, MemcpyToSymbol, MemcpyToSymbolAsync,
  MemcpyFromSymbol, Memset, MemsetAsync, MemGetInfo, MemPrefetchAsync, MemAdvise, GetSymbolAddress)
__KERNVET_EACH(__KERNVET_FUNCTION, GetDevice, SetDevice, SetDeviceFlags, GetDeviceCount,
  GetDeviceProperties, DeviceGetAttribute, DeviceSynchronize, DeviceReset, DeviceSetLimit,
  ThreadSynchronize, ThreadExit, GetLastError, PeekAtLastError, EventCreate, EventCreateWithFlags,
  EventRecord, EventQuery, EventSynchronize, EventElapsedTime, EventDestroy, StreamCreate,
  StreamCreateWithFlags, StreamSynchronize, StreamWaitEvent, StreamQuery, StreamDestroy,
  StreamIsCapturing, StreamBeginCapture, StreamEndCapture, GraphDestroy, GraphExecDestroy,
  GraphLaunch, GraphSetConditional, FuncGetAttributes, FuncSetCacheConfig, OccupancyMaxActiveBlocksPerMultiprocessor,
  OccupancyMaxPotentialBlockSize, BindTexture, BindTextureToArray, UnbindTexture, ProfilerStart,
  ProfilerStop, CreateTextureObject, DestroyTextureObject)
__KERNVET_BOTH const char *__KERNVET_API(GetErrorString)(...), *__KERNVET_API(GetErrorName)(...);
template <class T = void> __KERNVET_API(ChannelFormatDesc) __KERNVET_API(CreateChannelDesc)(...);
__device__ void __KERNVET_API(GridDependencySynchronize)(), __KERNVET_API(TriggerProgrammaticLaunchCompletion)();

template <class Kernel> __KERNVET_API(Error_t) __KERNVET_API(FuncSetAttribute)(Kernel, __KERNVET_API(FuncAttribute), int);
#define __KERNVET_LAUNCH(name) template <class Kernel> __KERNVET_API(Error_t) __KERNVET_API(name)( \
  Kernel, dim3, dim3, void **, size_t = 0, __KERNVET_API(Stream_t) = 0);
__KERNVET_EACH(__KERNVET_LAUNCH, LaunchKernel, LaunchCooperativeKernel)

__KERNVET_ENUM(LaunchAttributeID, LaunchAttributeCooperative, LaunchAttributeClusterDimension,
  LaunchAttributeProgrammaticStreamSerialization, LaunchAttributePriority)
union __KERNVET_API(LaunchAttributeValue) {
  char pad[64];
  int cooperative, programmaticStreamSerializationAllowed, priority;
  struct { unsigned x, y, z; } clusterDim;
};
struct __KERNVET_API(LaunchAttribute) {
  __KERNVET_API(LaunchAttributeID) id;
  alignas(8) __KERNVET_API(LaunchAttributeValue) val;
};
struct __KERNVET_API(LaunchConfig_t) {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  __KERNVET_API(Stream_t) stream;
  __KERNVET_API(LaunchAttribute) *attrs;
  unsigned numAttrs;
};
template <class... P, class... A> __KERNVET_API(Error_t) __KERNVET_API(LaunchKernelEx)(
  const __KERNVET_API(LaunchConfig_t) *, void (*)(P...), A &&...);

// clang turns <<<>>> into a call of one of these.
extern "C" {
int __KERNVET_API(ConfigureCall)(dim3, dim3, size_t = 0, __KERNVET_API(Stream_t) = 0);
__device__ int __KERNVET_API(LaunchDevice)(void *, void *, dim3, dim3, unsigned = 0, __KERNVET_API(Stream_t) = 0);
__device__ void *__KERNVET_API(GetParameterBuffer)(size_t, size_t);
}
