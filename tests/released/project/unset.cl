kernel void first(global REAL *p) {}
kernel void second(global REAL *p) {}
