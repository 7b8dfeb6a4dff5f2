float inches(float cm) { return cm * 0.3937f; }
kernel void convert(global float *length) { *length = inches(*length); }
