kernel void fill(global int *out) {
  out[0] = START; // kernvet-expect: assumed-setting
}
