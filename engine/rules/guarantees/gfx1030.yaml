# AMD's gfx1030, with the limits that LLVM's AMDGPU back end enforces for it.
name: gfx1030
local_mem_size: 65536
max_work_group_size: 1024
