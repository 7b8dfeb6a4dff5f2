struct Window { float weights[255]; };

kernel void apply(global float *out, struct Window window) {} // kernvet-expect: device-argument-bytes
