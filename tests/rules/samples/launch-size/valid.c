#include <CL/cl.h>

void run(cl_command_queue queue, cl_context context, const char *(*read)(const char *)) {
  const char *text = read("kernel.cl");
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "alone", NULL);
  size_t items = 256, group = 1;
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
}
