kernel void reverse(global int *data, local int *tile, uint count) {
  size_t me = get_local_id(0);
  bool is_inside = get_global_id(0) < count;
  tile[me] = is_inside ? data[get_global_id(0)] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (is_inside) data[get_global_id(0)] = tile[get_local_size(0) - 1 - me];
}
