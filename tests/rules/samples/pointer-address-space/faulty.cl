kernel void first(global float *data) {
  local float *alias = data; // kernvet-expect: pointer-address-space
}
