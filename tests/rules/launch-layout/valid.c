#include <CL/cl.h>

void set(cl_program program, struct { int count; cl_float2 step; } value) {
  cl_kernel kernel = clCreateKernel(program, "layout", NULL);
  clSetKernelArg(kernel, 0, sizeof value, &value);
}
