# The least that an OpenCL 3.0 device of the embedded profile may report to clGetDeviceInfo.
name: opencl-3.0-embedded
profile: EMBEDDED_PROFILE
opencl_c_version: 3.0
local_mem_size: 1024
max_constant_buffer_size: 1024
max_constant_args: 4
max_parameter_size: 256
max_work_group_size: 1
extensions:
  - cl_khr_byte_addressable_store
  - cl_khr_global_int32_base_atomics
  - cl_khr_global_int32_extended_atomics
  - cl_khr_local_int32_base_atomics
  - cl_khr_local_int32_extended_atomics
features: []
macros: {__OPENCL_VERSION__: 300}
