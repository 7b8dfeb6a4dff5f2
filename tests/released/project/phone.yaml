name: phone
local_mem_size: 16384
extensions: [cl_khr_fp16]
