kernel void mask(global int *data, bool invert) {} // kernvet-expect: kernel-param
