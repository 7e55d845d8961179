// Launches a tiny kernel again and again, and prints how many seconds all but the first and the last launch took.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <time.h>

#define LAUNCHES 20000

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

int main(void) {
    const char* source = "kernel void add(global int* sums, int amount) { sums[get_global_id(0)] += amount; }";
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, "", NULL, NULL)) return 1;
    cl_kernel kernel = clCreateKernel(program, "add", NULL);
    size_t items = 256;
    cl_mem sums = clCreateBuffer(context, 0, items * sizeof(int), NULL, NULL);

    double began = 0;
    for (int launch = 0; launch <= LAUNCHES; launch++) {
        clSetKernelArg(kernel, 0, sizeof sums, &sums);
        clSetKernelArg(kernel, 1, sizeof launch, &launch);
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL)) return 1;
        if (launch % 100 == 0) clFinish(queue);
        if (launch == 0) began = seconds();
        if (launch == LAUNCHES - 1) printf("%f\n", seconds() - began);
    }
    return clFinish(queue) != CL_SUCCESS;
}
