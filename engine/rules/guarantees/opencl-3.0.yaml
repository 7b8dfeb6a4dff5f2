# The least that an OpenCL 3.0 device of the full profile may report to clGetDeviceInfo.
name: opencl-3.0
profile: FULL_PROFILE
opencl_c_version: 3.0
local_mem_size: 32768
max_constant_buffer_size: 65536
max_constant_args: 8
max_parameter_size: 1024
max_work_group_size: 1
extensions:
  - cl_khr_byte_addressable_store
  - cl_khr_global_int32_base_atomics
  - cl_khr_global_int32_extended_atomics
  - cl_khr_local_int32_base_atomics
  - cl_khr_local_int32_extended_atomics
features: [__opencl_c_int64]
macros: {__OPENCL_VERSION__: 300}
