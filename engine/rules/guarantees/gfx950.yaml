# AMD's gfx950, with the limits that LLVM's AMDGPU back end enforces for it.
name: gfx950
local_mem_size: 163840
max_work_group_size: 1024
