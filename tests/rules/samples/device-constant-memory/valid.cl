constant float ramp[16384] = {0};

float shade(int code) { return ramp[code]; }
kernel void grade(global float *out) { *out = shade(0) + ramp[1]; }
