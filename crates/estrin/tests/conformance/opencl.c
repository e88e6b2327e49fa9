// Runs one kernel on the first OpenCL device, and writes every array back to its file.
//
//     opencl ENTRY COUNT MODULE.spv ARRAY...

#define CL_TARGET_OPENCL_VERSION 210
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int status, const char *step) {
  if (status == 0) return;
  fprintf(stderr, "%s failed with %d\n", step, status);
  exit(1);
}

static void *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  check(!file || fseek(file, 0, SEEK_END), path);
  *size = ftell(file);
  rewind(file);
  void *bytes = malloc(*size);
  check(!bytes || fread(bytes, 1, *size, file) != *size || fclose(file), path);
  return bytes;
}

int main(int argc, char **argv) {
  check(argc < 4, "reading the arguments");
  cl_ulong count = strtoull(argv[2], NULL, 10);
  char **paths = argv + 4;
  int array_count = argc - 4;

  cl_int status;
  cl_platform_id platform;
  cl_device_id device;
  check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "making a context");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "making a queue");

  size_t size;
  void *module = read_file(argv[3], &size);
  cl_program program = clCreateProgramWithIL(context, module, size, &status);
  check(status, "reading the module");
  const char *options = "-cl-fp32-correctly-rounded-divide-sqrt";
  check(clBuildProgram(program, 1, &device, options, NULL, NULL), "building the module");
  cl_kernel kernel = clCreateKernel(program, argv[1], &status);
  check(status, "finding the kernel");

  cl_mem buffers[array_count + 1];
  size_t sizes[array_count + 1];
  for (int i = 0; i < array_count; i++) {
    void *bytes = read_file(paths[i], &sizes[i]);
    buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizes[i], bytes, &status);
    check(status, "making a buffer");
    check(clSetKernelArg(kernel, i, sizeof buffers[i], &buffers[i]), "passing an array");
  }
  check(clSetKernelArg(kernel, array_count, sizeof count, &count), "passing the length");

  // More work items than elements, as a caller would have.
  size_t group = 16, items = (count / group + 1) * group;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL), "running");
  for (int i = 0; i < array_count; i++) {
    void *bytes = clEnqueueMapBuffer(queue, buffers[i], CL_TRUE, CL_MAP_READ, 0, sizes[i], 0, NULL,
                                     NULL, &status);
    check(status, "reading an array");
    FILE *file = fopen(paths[i], "wb");
    check(!file || fwrite(bytes, 1, sizes[i], file) != sizes[i] || fclose(file), paths[i]);
  }
}
