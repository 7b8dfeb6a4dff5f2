# NVIDIA's compute capability 8.9, from the CUDA C++ Programming Guide: "Compute Capabilities" and
# "Function Parameters". Shared memory beyond 48 KiB must be dynamic, and asked for.
name: sm_89
local_mem_size: 101376
max_constant_buffer_size: 65536
max_parameter_size: 32764
max_work_group_size: 1024
