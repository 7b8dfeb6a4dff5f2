#include <CL/cl.h>

void set(cl_program program, cl_uint value) {
  cl_kernel kernel = clCreateKernel(program, "narrowing", NULL);
  clSetKernelArg(kernel, 0, sizeof(cl_uint), &value);
}
