kernel void mask(global int *data, int invert) {}
