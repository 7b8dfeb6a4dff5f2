__attribute__((reqd_work_group_size(16, 16, 1)))
kernel void tile(void) {}
