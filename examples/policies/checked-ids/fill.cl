kernel void unguarded(global float *data, int count) {
  int i = get_global_id(0);
  data[i] = 0; // kernvet-expect: checked-ids
}

kernel void guarded(global float *data, int count) {
  int i = get_global_id(0);
  if (i >= count) return;
  data[i] = 0;
}
