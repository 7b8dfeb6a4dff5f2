# The least that a Vulkan 1.0 device may report: maxComputeSharedMemorySize and
# maxComputeWorkGroupInvocations in Khronos's profile of the specification's minimums.
name: vulkan-1.0
local_mem_size: 16384
max_work_group_size: 128
