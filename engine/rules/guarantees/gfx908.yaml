# AMD's gfx908, with the limits that LLVM's AMDGPU back end enforces for it.
name: gfx908
local_mem_size: 65536
max_work_group_size: 1024
