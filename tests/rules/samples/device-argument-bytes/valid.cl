struct Window { float weights[254]; };

kernel void apply(global float *out, struct Window window) {}
