kernel void first(global float *data) {
  global float *alias = data;
}
