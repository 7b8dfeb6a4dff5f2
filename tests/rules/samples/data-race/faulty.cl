kernel void differences(global int *data, local int *tile) {
  size_t me = get_local_id(0);
  tile[me] = data[get_global_id(0)]; // kernvet-expect: data-race
  if (me) data[get_global_id(0)] -= tile[me - 1];
}
