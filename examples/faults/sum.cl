// Each work-group adds up 64 values. sum_host.c launches it.
kernel void sum(global const float *in, global float *out, ulong n) {
  local float tile[64];
  size_t me = get_local_id(0), i = get_global_id(0);
  tile[me] = i < n ? in[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (size_t step = 32; step > 0; step /= 2) {
    if (me < step) {
      tile[me] += tile[me + step];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  if (me == 0) out[get_group_id(0)] = tile[0];
}
