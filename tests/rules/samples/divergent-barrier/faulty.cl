kernel void reverse(global int *data, local int *tile, uint count) {
  size_t me = get_local_id(0);
  if (get_global_id(0) >= count) return;
  tile[me] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE); // kernvet-expect: divergent-barrier
  data[get_global_id(0)] = tile[get_local_size(0) - 1 - me];
}
