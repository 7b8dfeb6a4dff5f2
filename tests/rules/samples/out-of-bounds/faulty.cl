__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void stage(global int *data) {
  local int tile[32];
  tile[get_local_id(0)] = data[get_global_id(0)]; // kernvet-expect: out-of-bounds
}
