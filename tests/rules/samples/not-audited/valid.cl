#ifndef WITHOUT_SCALING
kernel void scale(global float *x) { x[get_global_id(0)] *= 2; }
#endif
