/* Enough of OpenCL's C API to parse a host without an SDK. Its constants are defined as a host
   is found to use them. Only the functions that kernvet follows have their parameters. */
#ifndef __OPENCL_CL_H
#define __OPENCL_CL_H
#define OPENCL_CL_H_
#define __CL_PLATFORM_H
#include <stddef.h>
#include <stdint.h>

#define CL_API_ENTRY
#define CL_API_CALL
#define CL_CALLBACK
#define CL_SUCCESS 0
#define CL_FALSE 0
#define CL_TRUE 1

#define KERNVET_VECTOR(T, N) \
  typedef union __attribute__((aligned(sizeof(T) * N))) { \
    T s[N]; \
    struct { T x, y; KERNVET_LANES_##N(T z, w;) }; \
    struct { T s0, s1; KERNVET_LANES_##N(T s2, s3;) }; \
  } T##N;
#define KERNVET_LANES_2(...)
#define KERNVET_LANES_4(...) __VA_ARGS__
#define KERNVET_LANES_8(...) __VA_ARGS__
#define KERNVET_LANES_16(...) __VA_ARGS__
#define KERNVET_NUMBER(BASE, T) \
  typedef BASE T; \
  KERNVET_VECTOR(T, 2) KERNVET_VECTOR(T, 4) KERNVET_VECTOR(T, 8) KERNVET_VECTOR(T, 16) \
  typedef T##4 T##3;

KERNVET_NUMBER(int8_t, cl_char)
KERNVET_NUMBER(uint8_t, cl_uchar)
KERNVET_NUMBER(int16_t, cl_short)
KERNVET_NUMBER(uint16_t, cl_ushort)
KERNVET_NUMBER(int32_t, cl_int)
KERNVET_NUMBER(uint32_t, cl_uint)
KERNVET_NUMBER(int64_t, cl_long)
KERNVET_NUMBER(uint64_t, cl_ulong)
KERNVET_NUMBER(uint16_t, cl_half)
KERNVET_NUMBER(float, cl_float)
KERNVET_NUMBER(double, cl_double)

typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_context *cl_context;
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_mem *cl_mem;
typedef struct _cl_program *cl_program;
typedef struct _cl_kernel *cl_kernel;
typedef struct _cl_event *cl_event;
typedef struct _cl_sampler *cl_sampler;

typedef cl_int cl_build_status;
typedef intptr_t cl_context_properties, cl_device_partition_property, cl_pipe_properties;
typedef cl_uint cl_addressing_mode, cl_bool, cl_buffer_create_type, cl_channel_order,
    cl_channel_type, cl_command_queue_info, cl_command_type, cl_context_info, cl_device_info,
    cl_device_local_mem_type, cl_device_mem_cache_type, cl_event_info, cl_filter_mode,
    cl_image_info, cl_kernel_arg_info, cl_kernel_info, cl_kernel_work_group_info, cl_mem_info,
    cl_mem_object_type, cl_platform_info, cl_profiling_info, cl_program_build_info,
    cl_program_info, cl_version;
typedef cl_ulong cl_bitfield, cl_command_queue_properties, cl_device_exec_capabilities,
    cl_device_fp_config, cl_device_svm_capabilities, cl_device_type, cl_map_flags, cl_mem_flags,
    cl_mem_migration_flags, cl_mem_properties, cl_properties, cl_queue_properties,
    cl_sampler_properties, cl_svm_mem_flags;

typedef struct { cl_uint image_channel_order, image_channel_data_type; } cl_image_format;
typedef struct { size_t origin, size; } cl_buffer_region;
typedef struct { cl_version version; char name[64]; } cl_name_version;
typedef struct {
  cl_mem_object_type image_type;
  size_t image_width, image_height, image_depth, image_array_size;
  size_t image_row_pitch, image_slice_pitch;
  cl_uint num_mip_levels, num_samples;
  union { cl_mem buffer, mem_object; };
} cl_image_desc;

#ifdef __cplusplus
#define ANY (...)
extern "C" {
#else
#define ANY ()
#endif

cl_program clCreateProgramWithSource(cl_context, cl_uint, const char **, const size_t *, cl_int *);
cl_int clBuildProgram(cl_program, cl_uint, const cl_device_id *, const char *,
                      void (*)(cl_program, void *), void *);
cl_kernel clCreateKernel(cl_program, const char *, cl_int *);
cl_mem clCreateBuffer(cl_context, cl_mem_flags, size_t, const void *, cl_int *);
cl_int clSetKernelArg(cl_kernel, cl_uint, size_t, const void *);
cl_int clSetKernelArgSVMPointer(cl_kernel, cl_uint, const void *);
cl_int clEnqueueNDRangeKernel(cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *,
                              const size_t *, cl_uint, const cl_event *, cl_event *);

cl_command_queue clCreateCommandQueue ANY, clCreateCommandQueueWithProperties ANY;
cl_context clCreateContext ANY, clCreateContextFromType ANY;
cl_event clCreateUserEvent ANY;
cl_kernel clCloneKernel ANY;
cl_mem clCreateBufferWithProperties ANY, clCreateImage ANY, clCreateImage2D ANY,
    clCreateImage3D ANY, clCreatePipe ANY, clCreateSubBuffer ANY;
cl_program clCreateProgramWithBinary ANY, clCreateProgramWithIL ANY, clLinkProgram ANY;
cl_sampler clCreateSampler ANY, clCreateSamplerWithProperties ANY;
void *clEnqueueMapBuffer ANY, *clEnqueueMapImage ANY, *clSVMAlloc ANY;
cl_int clCompileProgram ANY, clCreateKernelsInProgram ANY, clEnqueueBarrierWithWaitList ANY,
    clEnqueueCopyBuffer ANY, clEnqueueFillBuffer ANY, clEnqueueMarkerWithWaitList ANY,
    clEnqueueReadBuffer ANY, clEnqueueReadImage ANY, clEnqueueTask ANY,
    clEnqueueUnmapMemObject ANY, clEnqueueWriteBuffer ANY, clEnqueueWriteImage ANY, clFinish ANY,
    clFlush ANY, clGetCommandQueueInfo ANY, clGetContextInfo ANY, clGetDeviceIDs ANY,
    clGetDeviceInfo ANY, clGetEventInfo ANY, clGetEventProfilingInfo ANY, clGetKernelInfo ANY,
    clGetKernelSubGroupInfo ANY, clGetKernelWorkGroupInfo ANY, clGetMemObjectInfo ANY,
    clGetPlatformIDs ANY, clGetPlatformInfo ANY, clGetProgramBuildInfo ANY, clGetProgramInfo ANY,
    clReleaseCommandQueue ANY, clReleaseContext ANY, clReleaseEvent ANY, clReleaseKernel ANY,
    clReleaseMemObject ANY, clReleaseProgram ANY, clRetainEvent ANY, clRetainKernel ANY,
    clRetainMemObject ANY, clRetainProgram ANY, clWaitForEvents ANY;

#undef ANY
#ifdef __cplusplus
}
#endif
#endif
