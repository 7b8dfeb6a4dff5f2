#include <CL/cl.h>

void set(cl_program program, struct { int count; float step[2]; } value) {
  cl_kernel kernel = clCreateKernel(program, "layout", NULL);
  clSetKernelArg(kernel, 0, sizeof value, &value); // kernvet-expect: launch-layout
}
