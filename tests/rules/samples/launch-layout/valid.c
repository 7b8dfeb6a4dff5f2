#include <CL/cl.h>

void set(cl_context context, const char *(*read)(const char *),
         struct { int count; cl_float2 step; } value) {
  const char *text = read("kernel.cl");
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "layout", NULL);
  clSetKernelArg(kernel, 0, sizeof value, &value);
}
