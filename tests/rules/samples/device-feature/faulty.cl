float inches(float cm) { return cm * 0.3937; }
kernel void convert(global float *length) { *length = inches(*length); } // kernvet-expect: device-feature
