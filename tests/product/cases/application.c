// An OpenCL application to capture: application SCENE. Each scene prints a sum of its results.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT 512
#define CHECK(call) check((call), __LINE__)
#define SET(kernel, position, value) CHECK(clSetKernelArg(kernel, position, sizeof(value), &(value)))

static const char* SOURCE =
    "kernel void add(global const int* from, global int* to, int amount) {\n"
    "    size_t i = get_global_id(0);\n"
    "    to[i] = from[i] + amount;\n"
    "}\n"
    "typedef struct { char flag; float gain; ulong mask; } Options;\n"
    "kernel void mixed(global float* values, global uchar* bytes, local int* tile, global int* none, Options options, float3 tint) {\n"
    "    size_t i = get_global_id(0);\n"
    "    tile[get_local_id(0)] = bytes[4 * i] + (none == 0);\n"
    "    values[i] = tile[get_local_id(0)] * options.gain + tint.z + options.flag + (options.mask >> 62);\n"
    "}\n"
    "kernel void shift(read_only image2d_t src, write_only image2d_t dst, sampler_t sampler) {\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    write_imagef(dst, at, read_imagef(src, sampler, convert_float2(at) / 8 + 0.3f).yzxw);\n"
    "}\n"
    "kernel void wild(global int* to, long far) { to[far] = 1; }\n";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static int numbers[COUNT];

static void check(cl_int status, int line) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "error %d at line %d\n", status, line);
        exit(90);
    }
}

static void connect_to_device(void) {
    cl_platform_id platform;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
}

static cl_program from_source(const char* source) {
    return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

static cl_kernel kernel_of(cl_program program, const char* options, const char* name) {
    CHECK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    clReleaseProgram(program);
    return kernel;
}

static cl_kernel usual_kernel(const char* name) {
    return kernel_of(from_source(SOURCE), "", name);
}

static cl_mem buffer(cl_mem_flags flags) {
    return clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
}

static void launch_on(cl_command_queue on, cl_kernel kernel, size_t items) {
    CHECK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}

static void add(cl_kernel kernel, cl_mem from, cl_mem to, int amount, size_t items) {
    SET(kernel, 0, from);
    SET(kernel, 1, to);
    SET(kernel, 2, amount);
    launch_on(queue, kernel, items);
}

static void print_sum(cl_mem memory) {
    int results[COUNT];
    long sum = 0;
    CHECK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL));
    for (int i = 0; i < COUNT; i++) sum += results[i];
    printf("%ld\n", sum);
}

static void loop(void) {
    cl_kernel kernel = usual_kernel("add");
    cl_mem pair[2] = {buffer(0), buffer(0)};
    for (int step = 0; step < 100; step++) add(kernel, pair[step % 2], pair[1 - step % 2], step, COUNT);
    print_sum(pair[0]);
}

static void transfers(void) {
    static int host[COUNT] = {5};
    cl_kernel kernel = usual_kernel("add");
    cl_mem a = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof host, host, NULL);
    cl_mem hidden = buffer(CL_MEM_HOST_NO_ACCESS);
    cl_mem c = buffer(0);
    add(kernel, a, hidden, 1, COUNT);
    CHECK(clEnqueueCopyBuffer(queue, hidden, c, 0, 0, sizeof numbers, 0, NULL, NULL));
    int seven = 7;
    CHECK(clEnqueueFillBuffer(queue, a, &seven, sizeof seven, 0, sizeof host, 0, NULL, NULL));
    add(kernel, c, a, 2, 100);
    int* mapped = clEnqueueMapBuffer(queue, c, CL_TRUE, CL_MAP_WRITE, 0, 8, 0, NULL, NULL, NULL);
    mapped[1] = -9;
    CHECK(clEnqueueUnmapMemObject(queue, c, mapped, 0, NULL, NULL));
    cl_buffer_region half = {sizeof host / 2, sizeof host / 2};
    add(kernel, c, clCreateSubBuffer(a, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, NULL), 3, 10);
    print_sum(a);
}

static void arguments(void) {
    cl_kernel kernel = usual_kernel("mixed");
    cl_mem values = buffer(0), whole = buffer(0), none = NULL;
    add(usual_kernel("add"), values, whole, 1, COUNT);
    struct { cl_char flag; cl_float gain; cl_ulong mask; } options = {3, 0.1f, ~0ul};
    cl_float3 tint = {{1, 2, -1e-20f}};
    SET(kernel, 0, values);
    SET(kernel, 1, whole);
    CHECK(clSetKernelArg(kernel, 2, 64, NULL));
    SET(kernel, 3, none);
    SET(kernel, 4, options);
    SET(kernel, 5, tint);
    size_t offset = 16, global = 64, local = 16;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, 0, NULL, NULL));
    print_sum(values);
}

static void images(void) {
    cl_kernel kernel = usual_kernel("shift");
    cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 8};
    cl_image_format bytes = {CL_BGRA, CL_UNORM_INT8}, floats = {CL_RGBA, CL_FLOAT};
    cl_mem src = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &bytes, &description, numbers, NULL);
    cl_mem dst = clCreateImage(context, 0, &floats, &description, NULL, NULL);
    cl_sampler sampler = clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, NULL);
    SET(kernel, 0, src);
    SET(kernel, 1, dst);
    SET(kernel, 2, sampler);
    size_t origin[3] = {0}, size[3] = {16, 8, 1};
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL));
    cl_mem out = buffer(0);
    CHECK(clEnqueueCopyImageToBuffer(queue, dst, out, origin, size, 0, 0, NULL, NULL));
    print_sum(out);
}

static void linked(void) {
    cl_program header = from_source("int twice(int x);");
    const char* header_name = "parts/twice.h";
    cl_program parts[2] = {
        from_source("#include \"parts/twice.h\"\nint twice(int x) { return FACTOR * x; }"),
        from_source("#include \"parts/twice.h\"\nkernel void add(global const int* from, global int* to, int amount) {"
                    " to[get_global_id(0)] = twice(from[get_global_id(0)]) + amount; }"),
    };
    for (int i = 0; i < 2; i++) CHECK(clCompileProgram(parts[i], 0, NULL, "-DFACTOR=2", 1, &header, &header_name, NULL, NULL));
    cl_kernel kernel;
    CHECK(clCreateKernelsInProgram(clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, NULL), 1, &kernel, NULL));
    cl_mem to = buffer(0);
    add(kernel, buffer(0), to, 1, COUNT);
    print_sum(to);
}

// One buffer as two types, stray bytes under a bool, and a character in the options.
static void in_place(void) {
    const char* source = "kernel void convert(global const int* from, global float* to, global bool* _flags) {"
                         " size_t i = get_global_id(0); _flags[i] = from[i] % 2; to[i] = from[i] + LETTER; }";
    cl_kernel kernel = kernel_of(from_source(source), "-DLETTER='a'", "convert");
    cl_mem values = buffer(0), flags = buffer(0);
    SET(kernel, 0, values);
    SET(kernel, 1, values);
    SET(kernel, 2, flags);
    launch_on(queue, kernel, COUNT);
    print_sum(values);
}

// It deletes its headers after the build.
static void headers(void) {
    const char* source = "#include \"outer.h\"\nkernel void add(global const int* from, global int* to, int amount) {"
                         " to[get_global_id(0)] = from[get_global_id(0)] * INNER + amount + EXTRA(2); }";
    cl_kernel kernel = kernel_of(from_source(source), "-I headers/sub -D EXTRA(x)=x -cl-mad-enable", "add");
    CHECK(system("rm -r headers"));
    cl_mem to = buffer(0);
    add(kernel, buffer(0), to, 1, COUNT);
    print_sum(to);
}

static void cached(void) {
    static unsigned char binary[1 << 22];
    unsigned char* start = binary;
    size_t size = 0;
    FILE* cache = fopen("cache.bin", "rb");
    if (cache) {
        size = fread(binary, 1, sizeof binary, cache);
    } else {
        cl_program program = from_source(SOURCE);
        CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
        CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, NULL));
        cache = fopen("cache.bin", "wb");
        fwrite(binary, 1, size, cache);
    }
    fclose(cache);
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char**)&start, NULL, NULL);
    cl_mem to = buffer(0);
    add(kernel_of(program, "", "add"), buffer(0), to, 1, COUNT);
    print_sum(to);
}

static void* work_in_own_context(void* result) {
    cl_context own = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queues[2];
    for (int i = 0; i < 2; i++) queues[i] = clCreateCommandQueueWithProperties(own, device, NULL, NULL);
    cl_kernel kernel = kernel_of(clCreateProgramWithSource(own, 1, &SOURCE, NULL, NULL), "", "add");
    cl_mem memory = clCreateBuffer(own, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
    SET(kernel, 0, memory);
    SET(kernel, 1, memory);
    SET(kernel, 2, *(int*)result);
    cl_event last = NULL, next;
    size_t items = COUNT;
    for (int step = 0; step < 10; step++) {
        CHECK(clEnqueueNDRangeKernel(queues[step % 2], kernel, 1, NULL, &items, NULL, last != NULL, last ? &last : NULL, &next));
        CHECK(clFlush(queues[step % 2]));
        last = next;
    }
    CHECK(clEnqueueReadBuffer(queues[0], memory, CL_TRUE, 0, sizeof(int), result, 1, &last, NULL));
    return NULL;
}

static void threads(void) {
    pthread_t workers[3];
    int results[3] = {1, 2, 3};
    for (int i = 0; i < 3; i++) pthread_create(&workers[i], NULL, work_in_own_context, &results[i]);
    for (int i = 0; i < 3; i++) pthread_join(workers[i], NULL);
    printf("%d\n", results[0] + results[1] + results[2]);
}

static void unrepeatable(void) {
    cl_kernel kernel = usual_kernel("add");
    cl_mem a = buffer(0), b = buffer(0);
    add(kernel, a, b, 1, COUNT);
    int* shared = clSVMAlloc(context, 0, sizeof numbers, 0);
    CHECK(clSetKernelArgSVMPointer(kernel, 1, shared));
    launch_on(queue, kernel, COUNT);

    cl_event gate = clCreateUserEvent(context, NULL);
    CHECK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    add(kernel, b, a, 2, COUNT);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    add(kernel, a, b, 3, COUNT);
    print_sum(b);
}

static void crash(void) {
    cl_kernel kernel = usual_kernel("wild");
    cl_mem to = buffer(0);
    add(usual_kernel("add"), buffer(0), to, 1, COUNT);
    cl_long far = 1ll << 44;
    SET(kernel, 0, to);
    SET(kernel, 1, far);
    launch_on(queue, kernel, 1);
    print_sum(to);
}

static void refused(void) {
    cl_kernel kernel = usual_kernel("add");
    cl_mem to = buffer(0);
    size_t global = 10, local = 3;
    SET(kernel, 0, to);
    SET(kernel, 1, to);
    SET(kernel, 2, numbers[1]);
    printf("%d\n", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
}

static void endless(void) {
    loop();
    fflush(stdout);
    for (;;) sleep(60);
}

static void platforms(void) {
    cl_platform_id all[16];
    cl_uint count;
    CHECK(clGetPlatformIDs(16, all, &count));
    for (cl_uint i = 0; i < count; i++) {
        char name[256];
        CHECK(clGetPlatformInfo(all[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        puts(name);
    }
}

#define SCENE(name) {#name, name}

int main(int count, char** words) {
    static const struct { const char* name; void (*play)(void); } scenes[] = {
        SCENE(loop), SCENE(transfers), SCENE(arguments), SCENE(images), SCENE(linked), SCENE(headers), SCENE(cached),
        SCENE(threads), SCENE(unrepeatable), SCENE(crash), SCENE(refused), SCENE(endless), SCENE(platforms),
        SCENE(in_place),
    };
    for (int i = 0; i < COUNT; i++) numbers[i] = i * 2654435761u >> 9;
    connect_to_device();
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(words[1], scenes[i].name) == 0) scenes[i].play();
    }
    return 7;
}
