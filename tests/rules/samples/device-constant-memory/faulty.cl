constant float ramp[16385] = {0};

float shade(int code) { return ramp[code]; }
kernel void grade(global float *out) { *out = shade(0) + ramp[1]; } // kernvet-expect: device-constant-memory
