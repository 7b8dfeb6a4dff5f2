# The least that an OpenCL 1.2 device of the full profile may report to clGetDeviceInfo.
name: opencl-1.2
profile: FULL_PROFILE
opencl_c_version: 1.2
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
features: []
macros: {__OPENCL_VERSION__: 120}
