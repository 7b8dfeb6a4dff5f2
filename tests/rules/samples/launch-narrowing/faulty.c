#include <CL/cl.h>

void set(cl_program program, cl_ulong value) {
  cl_kernel kernel = clCreateKernel(program, "narrowing", NULL);
  clSetKernelArg(kernel, 0, sizeof(cl_uint), &value); // kernvet-expect: launch-narrowing
}
