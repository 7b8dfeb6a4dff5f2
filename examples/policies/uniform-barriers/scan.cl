kernel void early_return(global int *data, int count) {
  if (get_global_id(0) >= count) return;
  barrier(CLK_GLOBAL_MEM_FENCE); // kernvet-expect: uniform-barriers
}

kernel void counted(global int *data, int count) {
  for (int step = 0; step < count; step++) barrier(CLK_GLOBAL_MEM_FENCE);
}
