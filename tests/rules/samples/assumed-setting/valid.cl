#define START 1
kernel void fill(global int *out) {
  out[0] = START;
}
