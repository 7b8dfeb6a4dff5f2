#include <CL/cl.h>

// `program` is built from sum.cl.
void run_sum(cl_command_queue queue, cl_program program, cl_mem in, cl_mem out, int n) {
  cl_kernel sum = clCreateKernel(program, "sum", NULL);
  size_t local = 64, global = (n + local - 1) / local * local;
  clSetKernelArg(sum, 0, sizeof in, &in);
  clSetKernelArg(sum, 1, sizeof out, &out);
  clSetKernelArg(sum, 2, sizeof n, &n);
  clEnqueueNDRangeKernel(queue, sum, 1, NULL, &global, &local, 0, NULL, NULL);
  clReleaseKernel(sum);
}
