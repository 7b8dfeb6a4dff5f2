__attribute__((reqd_work_group_size(16, 17, 1)))
kernel void tile(void) {} // kernvet-expect: device-work-group-size
