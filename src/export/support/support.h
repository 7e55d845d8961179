// The plumbing of main.c: a device, programs, memory and checks. Nothing here is particular to its kernels.

#ifndef SUPPORT_H
#define SUPPORT_H

#define CL_TARGET_OPENCL_VERSION 120
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

// These came with OpenCL 2.0.
#ifndef CL_sRGBA
#define CL_sRGBA 0x10C1
#define CL_sBGRA 0x10C2
#define CL_ABGR 0x10C3
#endif

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Returns from the function if the call fails, and says where.
#define TRY(...)                                                                            \
    do {                                                                                    \
        cl_int tried = (__VA_ARGS__);                                                       \
        if (tried != CL_SUCCESS) {                                                          \
            fprintf(stderr, "%s:%d: error %d in %s\n", __FILE__, __LINE__, tried, #__VA_ARGS__); \
            return tried;                                                                   \
        }                                                                                   \
    } while (0)

#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define PATHS(...) ((const char* const[]){__VA_ARGS__, NULL})
// The size and the address of a scalar or a vector.
#define VALUE(type, lanes, ...) sizeof(type[lanes]), ((const type[lanes]){__VA_ARGS__})
#define PUT(place, type, value) memcpy(place, &(type){value}, sizeof(type))

#define MOST_AXES 32
#define MOST_DEVICES 64

typedef enum { INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, FLOAT16, FLOAT32, FLOAT64 } NumberType;

typedef struct {
    const char* device;
    int64_t frames;
} Options;

typedef struct {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    // The first failure of a read inside an expression, which cannot return it.
    cl_int read_status;
    int failed_checks;
} Device;

// A buffer or an image. Its shape has the slowest axis first.
typedef struct {
    cl_mem handle;
    // The part of a buffer that an image lies over.
    cl_mem under;
    bool is_image;
    size_t element_size;
    int64_t shape[MOST_AXES], width, height, depth, len, bytes;
} Memory;

typedef struct {
    size_t offset;
    NumberType type;
} Column;

typedef struct {
    const char* name;
    // A file with the first `numbers` values, or else other memory with all of them.
    const char* path;
    size_t numbers;
    const Memory* same_as;
    size_t stride, column_count;
    const Column* columns;
    double rtol, atol;
    bool equal_nan;
} Check;

// ---- Arithmetic

static inline int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }
static inline int64_t ceil_div(int64_t a, int64_t b) { return -floor_div(-a, b); }
static inline int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }
static inline int64_t shift_left(int64_t a, int64_t bits) { return (int64_t)((uint64_t)a << bits); }
static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t nearest(double value) { return (int64_t)(value < 0 ? value - 0.5 : value + 0.5); }
static inline double magnitude(double value) { return value < 0 ? -value : value; }

// ---- Numbers in memory

static inline size_t size_of(NumberType type) {
    static const size_t sizes[] = {1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8};
    return sizes[type];
}

static inline double half_value(cl_half bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                : exponent == 0  ? fraction / 16777216.0
                                 : (1024.0 + fraction) * (double)(1u << exponent) / 33554432.0;
    return bits >> 15 ? -size : size;
}

// Halves rise with their bits, so a search finds the nearest. A tie goes to the even one.
static inline cl_half half_bits(double value) {
    if (value != value) return 0x7e00;
    double size = magnitude(value);
    cl_half below = 0;
    for (cl_half bit = 0x4000; bit; bit >>= 1) {
        if ((below | bit) <= 0x7c00 && half_value(below | bit) <= size) below |= bit;
    }
    double middle = below == 0x7bff ? 65520.0 : (half_value(below) + half_value(below + 1)) / 2;
    return (below + (size > middle || (size == middle && below % 2))) | (signbit(value) ? 0x8000 : 0);
}

static inline int64_t load_integer(const unsigned char* place, NumberType type) {
    uint64_t bits = 0;
    memcpy(&bits, place, size_of(type));
    uint64_t sign = type <= INT64 ? 1ull << (8 * size_of(type) - 1) : 0;
    return (int64_t)((bits ^ sign) - sign);
}

static inline double load_float(const unsigned char* place, NumberType type) {
    union { cl_half half; float single; double whole; } number = {.whole = 0};
    memcpy(&number, place, size_of(type));
    return type == FLOAT16 ? half_value(number.half) : type == FLOAT32 ? number.single : number.whole;
}

static inline void store_number(unsigned char* place, NumberType type, double value) {
    if (type == FLOAT32) {
        PUT(place, float, (float)value);
    } else if (type == FLOAT64) {
        PUT(place, double, value);
    } else {
        memcpy(place, &(int64_t){(int64_t)value}, size_of(type));
    }
}

// ---- Options and the device

static inline bool read_options(Options* options, int word_count, char** words) {
    *options = (Options){NULL, 1};
    for (int at = 1; at < word_count; at += 2) {
        bool has_value = at + 1 < word_count;
        if (has_value && strcmp(words[at], "--device") == 0) {
            options->device = words[at + 1];
        } else if (has_value && strcmp(words[at], "--frames") == 0 && atoll(words[at + 1]) > 0) {
            options->frames = atoll(words[at + 1]);
        } else {
            fprintf(stderr, "usage: %s [--device PART_OF_A_NAME] [--frames N]\nThe checks are for one frame.\n", words[0]);
            return false;
        }
    }
    return true;
}

static inline bool contains_in_any_case(const char* text, const char* part) {
    for (; *text; text++) {
        size_t same = 0;
        while (part[same] && tolower((unsigned char)text[same]) == tolower((unsigned char)part[same])) same++;
        if (!part[same]) return true;
    }
    return false;
}

// As "DEVICE (PLATFORM)".
static inline cl_int describe_device(cl_device_id id, char* text, size_t room) {
    char name[256], platform_name[256];
    cl_platform_id platform;
    TRY(clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof name, name, NULL));
    TRY(clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    TRY(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL));
    snprintf(text, room, "%s (%s)", name, platform_name);
    return CL_SUCCESS;
}

static inline cl_int list_devices(cl_device_id* ids, cl_uint* count) {
    cl_platform_id platforms[MOST_DEVICES];
    cl_uint platform_count = 0;
    TRY(clGetPlatformIDs(MOST_DEVICES, platforms, &platform_count));
    *count = 0;
    for (cl_uint at = 0; at < platform_count && at < MOST_DEVICES && *count < MOST_DEVICES; at++) {
        cl_uint found = 0;
        if (clGetDeviceIDs(platforms[at], CL_DEVICE_TYPE_ALL, MOST_DEVICES - *count, ids + *count, &found) == CL_SUCCESS) {
            *count = (cl_uint)least(*count + found, MOST_DEVICES);
        }
    }
    return CL_SUCCESS;
}

// Takes the device that is `wanted`. If none is, it takes the `usual` one, or else a GPU, or else any.
static inline cl_int open_device(Device* device, const char* wanted, const char* usual) {
    cl_device_id ids[MOST_DEVICES];
    cl_uint count = 0;
    char text[520];
    int best_rank = 0;
    TRY(list_devices(ids, &count));
    for (cl_uint at = 0; at < count; at++) {
        cl_device_type type;
        TRY(clGetDeviceInfo(ids[at], CL_DEVICE_TYPE, sizeof type, &type, NULL));
        TRY(describe_device(ids[at], text, sizeof text));
        int rank = wanted ? contains_in_any_case(text, wanted)
                 : strncmp(text, usual, strlen(usual)) == 0 ? 3 : type & CL_DEVICE_TYPE_GPU ? 2 : 1;
        if (rank > best_rank) {
            best_rank = rank;
            device->id = ids[at];
        }
    }
    if (best_rank == 0) {
        fprintf(stderr, "no such device; there are %u:\n", count);
        for (cl_uint at = 0; at < count; at++) {
            TRY(describe_device(ids[at], text, sizeof text));
            fprintf(stderr, "  %s\n", text);
        }
        return CL_DEVICE_NOT_FOUND;
    }
    TRY(describe_device(device->id, text, sizeof text));
    printf("Running on %s\n", text);
    fflush(stdout);
    cl_int status;
    device->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    TRY(status);
    device->queue = clCreateCommandQueue(device->context, device->id, 0, &status);
    return status;
}

static inline void close_device(Device* device) {
    if (device->queue) clReleaseCommandQueue(device->queue);
    if (device->context) clReleaseContext(device->context);
}

// ---- Files

// Appends the file to `bytes`, and a zero after it that `size` does not count.
static inline cl_int append_file(unsigned char** bytes, size_t* size, const char* path) {
    const size_t piece = 1 << 20;
    FILE* file = fopen(path, "rb");
    bool is_whole = false;
    for (size_t room = *size; file && !is_whole && !ferror(file);) {
        room = 2 * room + piece;
        unsigned char* larger = realloc(*bytes, room + 1);
        if (!larger) break;
        *bytes = larger;
        *size += fread(larger + *size, 1, room - *size, file);
        larger[*size] = 0;
        is_whole = feof(file);
    }
    if (!is_whole) perror(path);
    if (file) fclose(file);
    return is_whole ? CL_SUCCESS : CL_INVALID_VALUE;
}

static inline cl_int write_file(const char* path, const unsigned char* bytes, size_t size) {
    FILE* file = fopen(path, "wb");
    bool is_written = file && fwrite(bytes, 1, size, file) == size;
    if ((file && fclose(file) != 0) || !is_written) {
        perror(path);
        return CL_INVALID_VALUE;
    }
    printf("Saved %s\n", path);
    return CL_SUCCESS;
}

// ---- Programs

static inline void print_build_log(Device* device, cl_program program) {
    size_t size = 0;
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char* log = calloc(size + 1, 1);
    if (log && clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL) == CL_SUCCESS) {
        if (log[strspn(log, " \n")]) fprintf(stderr, "%s\n", log);
    }
    free(log);
}

static inline cl_int append_text(unsigned char** text, size_t* size, const char* format, va_list values) {
    va_list again;
    va_copy(again, values);
    size_t added = (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    unsigned char* larger = realloc(*text, *size + added + 1);
    if (!larger) return CL_OUT_OF_HOST_MEMORY;
    *text = larger;
    *size += (size_t)vsnprintf((char*)larger + *size, added + 1, format, values);
    return CL_SUCCESS;
}

static inline cl_int append_format(unsigned char** text, size_t* size, const char* format, ...) {
    va_list values;
    va_start(values, format);
    cl_int status = append_text(text, size, format, values);
    va_end(values);
    return status;
}

// Builds the files, joined in order after the defines, which are a format for printf.
static inline cl_int build_program(Device* device, cl_program* program, const char* const* paths, const char* options,
                                   const char* defines, ...) {
    unsigned char* source = NULL;
    size_t size = 0;
    va_list values;
    va_start(values, defines);
    cl_int status = append_text(&source, &size, defines, values);
    va_end(values);
    for (; *paths && status == CL_SUCCESS; paths++) {
        status = append_format(&source, &size, "\n#line 1 \"%s\"\n", *paths);
        if (status == CL_SUCCESS) status = append_file(&source, &size, *paths);
    }
    const char* text = (const char*)source;
    if (status == CL_SUCCESS) *program = clCreateProgramWithSource(device->context, 1, &text, &size, &status);
    free(source);
    TRY(status);
    status = clBuildProgram(*program, 1, &device->id, options, NULL, NULL);
    print_build_log(device, *program);
    return status;
}

static inline cl_int create_kernel(cl_kernel* kernel, cl_program program, const char* name) {
    cl_int status;
    *kernel = clCreateKernel(program, name, &status);
    if (status == CL_INVALID_KERNEL_NAME) {
        // PoCL renames a kernel that is called like a built-in function.
        char renamed[256];
        snprintf(renamed, sizeof renamed, "_cl_%s", name);
        *kernel = clCreateKernel(program, renamed, &status);
    }
    return status;
}

static inline cl_int create_sampler(Device* device, cl_sampler* sampler, cl_bool is_normalized,
                                    cl_addressing_mode addressing, cl_filter_mode filter) {
    cl_int status;
    *sampler = clCreateSampler(device->context, is_normalized, addressing, filter, &status);
    return status;
}

// A launch of no work-items is left out.
static inline cl_int launch(Device* device, cl_kernel kernel, cl_uint axes, const size_t* global, const size_t* local,
                            const size_t* offset) {
    for (cl_uint axis = 0; axis < axes; axis++) {
        if (global[axis] == 0) return CL_SUCCESS;
    }
    return clEnqueueNDRangeKernel(device->queue, kernel, axes, offset, global, local, 0, NULL, NULL);
}

// ---- Memory

static inline void set_layout(Memory* memory, size_t element_size, int axes, const size_t* shape) {
    memory->element_size = element_size;
    memory->width = memory->height = memory->depth = 1;
    for (int axis = 0; axis < axes; axis++) {
        memory->shape[axis] = (int64_t)shape[axis];
        *(axis == axes - 1 ? &memory->width : axis == axes - 2 ? &memory->height : &memory->depth) *= memory->shape[axis];
    }
    memory->len = memory->width * memory->height * memory->depth;
    memory->bytes = memory->len * (int64_t)element_size;
}

static inline cl_int create_buffer(Device* device, Memory* memory, size_t element_size, int axes, const size_t* shape) {
    cl_int status;
    set_layout(memory, element_size, axes, shape);
    memory->handle = clCreateBuffer(device->context, CL_MEM_READ_WRITE, memory->bytes, NULL, &status);
    return status;
}

static inline cl_int create_part(cl_mem* part, const Memory* whole, size_t offset, size_t size) {
    cl_int status;
    cl_buffer_region region = {offset, size};
    *part = clCreateSubBuffer(whole->handle, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    return status;
}

static inline cl_int create_view(Memory* memory, size_t element_size, int axes, const size_t* shape, const Memory* whole,
                                 size_t offset) {
    set_layout(memory, element_size, axes, shape);
    if (memory->bytes == whole->bytes) {
        memory->handle = whole->handle;
        return clRetainMemObject(whole->handle);
    }
    return create_part(&memory->handle, whole, offset, memory->bytes);
}

// It lies over the buffer `under`, unless that is NULL.
static inline cl_int create_image(Device* device, Memory* memory, size_t element_size, int axes, const size_t* shape,
                                  cl_mem_object_type type, cl_channel_order order, cl_channel_type channel,
                                  const Memory* under, size_t offset) {
    set_layout(memory, element_size, axes, shape);
    memory->is_image = true;
    if (offset > 0) TRY(create_part(&memory->under, under, offset, memory->bytes));
    cl_image_format format = {order, channel};
    cl_image_desc description;
    memset(&description, 0, sizeof description);
    description.image_type = type;
    description.image_width = memory->width;
    description.image_height = memory->height;
    description.image_depth = description.image_array_size = memory->depth;
    description.buffer = offset > 0 ? memory->under : under ? under->handle : NULL;
    cl_int status;
    memory->handle = clCreateImage(device->context, CL_MEM_READ_WRITE, &format, &description, NULL, &status);
    // Drivers have some formats only for images that kernels do not write.
    if (status == CL_IMAGE_FORMAT_NOT_SUPPORTED)
        memory->handle = clCreateImage(device->context, CL_MEM_READ_ONLY, &format, &description, NULL, &status);
    return status;
}

static inline void release_memory(Memory* memory) {
    if (memory->handle) clReleaseMemObject(memory->handle);
    if (memory->under) clReleaseMemObject(memory->under);
}

static inline void swap(Memory* a, Memory* b) {
    Memory was_a = *a;
    *a = *b;
    *b = was_a;
}

#define ORIGIN SIZES(0, 0, 0)
#define EXTENT(memory) SIZES((memory)->width, (memory)->height, (memory)->depth)

// Writes all of it, and frees `bytes`.
static inline cl_int upload(Device* device, Memory* memory, unsigned char* bytes) {
    if (!bytes) return CL_OUT_OF_HOST_MEMORY;
    cl_int status = memory->is_image
        ? clEnqueueWriteImage(device->queue, memory->handle, CL_TRUE, ORIGIN, EXTENT(memory), 0, 0, bytes, 0, NULL, NULL)
        : clEnqueueWriteBuffer(device->queue, memory->handle, CL_TRUE, 0, memory->bytes, bytes, 0, NULL, NULL);
    free(bytes);
    return status;
}

// Reads all of it. The caller frees `bytes`, after a failure too.
static inline cl_int download(Device* device, const Memory* memory, unsigned char** bytes) {
    *bytes = malloc(memory->bytes);
    if (!*bytes) return CL_OUT_OF_HOST_MEMORY;
    return memory->is_image
        ? clEnqueueReadImage(device->queue, memory->handle, CL_TRUE, ORIGIN, EXTENT(memory), 0, 0, *bytes, 0, NULL, NULL)
        : clEnqueueReadBuffer(device->queue, memory->handle, CL_TRUE, 0, memory->bytes, *bytes, 0, NULL, NULL);
}

static inline cl_int copy(Device* device, const Memory* from, Memory* to) {
    cl_command_queue queue = device->queue;
    if (!from->is_image && !to->is_image) {
        return clEnqueueCopyBuffer(queue, from->handle, to->handle, 0, 0, to->bytes, 0, NULL, NULL);
    } else if (!from->is_image) {
        return clEnqueueCopyBufferToImage(queue, from->handle, to->handle, 0, ORIGIN, EXTENT(to), 0, NULL, NULL);
    } else if (!to->is_image) {
        return clEnqueueCopyImageToBuffer(queue, from->handle, to->handle, ORIGIN, EXTENT(from), 0, 0, NULL, NULL);
    }
    // Two images may differ in shape and in format, which OpenCL's own copy does not allow.
    Memory between = {0};
    cl_int status = create_buffer(device, &between, 1, 1, SIZES(to->bytes));
    if (status == CL_SUCCESS) status = copy(device, from, &between);
    if (status == CL_SUCCESS) status = copy(device, &between, to);
    release_memory(&between);
    return status;
}

static inline cl_int fill(Device* device, Memory* memory, size_t size, const void* element) {
    bool suits_driver = !memory->is_image && size <= 128 && (size & (size - 1)) == 0;
    if (suits_driver) return clEnqueueFillBuffer(device->queue, memory->handle, element, size, 0, memory->bytes, 0, NULL, NULL);
    unsigned char* bytes = malloc(memory->bytes);
    for (int64_t at = 0; bytes && at < memory->len; at++) memcpy(bytes + at * size, element, size);
    return upload(device, memory, bytes);
}

static inline cl_int fill_with_zeros(Device* device, Memory* memory) {
    return upload(device, memory, calloc(memory->bytes, 1));
}

static inline cl_int fill_from_file(Device* device, Memory* memory, const char* path) {
    unsigned char* bytes = NULL;
    size_t size = 0;
    cl_int status = append_file(&bytes, &size, path);
    if (status == CL_SUCCESS && size == (size_t)memory->bytes) return upload(device, memory, bytes);
    if (status == CL_SUCCESS) fprintf(stderr, "%s has %zu bytes, and %lld are needed\n", path, size, (long long)memory->bytes);
    free(bytes);
    return CL_INVALID_VALUE;
}

static inline cl_int fill_with_range(Device* device, Memory* memory, NumberType type) {
    unsigned char* bytes = malloc(memory->bytes);
    for (size_t at = 0; bytes && at < memory->bytes / size_of(type); at++) store_number(bytes + at * size_of(type), type, (double)at);
    return upload(device, memory, bytes);
}

// From `low` up to, but not including, `high`. The generator is SplitMix64.
static inline cl_int fill_with_random(Device* device, Memory* memory, NumberType type, uint64_t seed, double low, double high) {
    unsigned char* bytes = malloc(memory->bytes);
    int precision = type == FLOAT32 ? 24 : 53;
    for (size_t at = 0; bytes && at < memory->bytes / size_of(type); at++) {
        uint64_t bits = seed + (at + 1) * 0x9e3779b97f4a7c15ull;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
        bits ^= bits >> 31;
        // Being volatile, it is rounded before it is added.
        volatile double above = type >= FLOAT16 ? (double)(bits >> (64 - precision)) / (double)(1ull << precision) * (high - low)
                                                : (double)(bits % (uint64_t)greatest((int64_t)(high - low), 1));
        unsigned char* place = bytes + at * size_of(type);
        store_number(place, type, low + above);
        if (type >= FLOAT16 && load_float(place, type) >= high) store_number(place, type, low);
    }
    return upload(device, memory, bytes);
}

// Waits for the device.
static inline void read_element(Device* device, const Memory* memory, int64_t index, size_t offset, size_t size, unsigned char* number) {
    unsigned char pixel[16] = {0};
    size_t x = index % memory->width, y = index / memory->width % memory->height, z = index / memory->width / memory->height;
    cl_int status = memory->is_image
        ? clEnqueueReadImage(device->queue, memory->handle, CL_TRUE, SIZES(x, y, z), SIZES(1, 1, 1), 0, 0, pixel, 0, NULL, NULL)
        : clEnqueueReadBuffer(device->queue, memory->handle, CL_TRUE, index * memory->element_size + offset, size, pixel, 0, NULL, NULL);
    memcpy(number, pixel + (memory->is_image ? offset : 0), size);
    if (device->read_status == CL_SUCCESS) device->read_status = status;
}

static inline int64_t read_integer(Device* device, const Memory* memory, int64_t index, size_t offset, NumberType type) {
    unsigned char number[8];
    read_element(device, memory, index, offset, size_of(type), number);
    return load_integer(number, type);
}

static inline double read_float(Device* device, const Memory* memory, int64_t index, size_t offset, NumberType type) {
    unsigned char number[8];
    read_element(device, memory, index, offset, size_of(type), number);
    return load_float(number, type);
}

// ---- Results

static inline cl_int save(Device* device, const Memory* memory, const char* path) {
    unsigned char* bytes;
    cl_int status = download(device, memory, &bytes);
    if (status == CL_SUCCESS) status = write_file(path, bytes, memory->bytes);
    free(bytes);
    return status;
}

// For an RGBA image that stands in for a format which the device lacks.
static inline cl_int save_lanes(Device* device, const Memory* memory, const char* path, size_t lane_count, const size_t* lanes) {
    unsigned char *bytes, pixel[16];
    size_t lane_size = memory->element_size / 4, size = 0;
    cl_int status = download(device, memory, &bytes);
    for (int64_t at = 0; status == CL_SUCCESS && at < memory->len; at++) {
        memcpy(pixel, bytes + at * memory->element_size, memory->element_size);
        for (size_t lane = 0; lane < lane_count; lane++, size += lane_size) memcpy(bytes + size, pixel + lanes[lane] * lane_size, lane_size);
    }
    if (status == CL_SUCCESS) status = write_file(path, bytes, size);
    free(bytes);
    return status;
}

static inline bool agrees(const unsigned char* got, const unsigned char* wanted, NumberType type, const Check* rule) {
    if (type < FLOAT16) return load_integer(got, type) == load_integer(wanted, type);
    double a = load_float(got, type), b = load_float(wanted, type);
    if (a != a && b != b) return rule->equal_nan;
    return a == b || (isfinite(a - b) && magnitude(a - b) <= rule->atol + rule->rtol * magnitude(b));
}

static inline void compare(Device* device, const unsigned char* got, const unsigned char* wanted, size_t size, const Check* rule) {
    size_t held = size / rule->stride * rule->column_count, numbers = rule->path ? rule->numbers : held;
    size_t wrong = numbers > held ? numbers - held : 0;
    for (size_t at = 0; at < numbers && at < held; at++) {
        Column column = rule->columns[at % rule->column_count];
        size_t place = at / rule->column_count * rule->stride + column.offset;
        wrong += !agrees(got + place, wanted + place, column.type, rule);
    }
    device->failed_checks += wrong > 0;
    printf("The check of %s %s: %zu of %zu numbers differ\n", rule->name, wrong ? "FAILS" : "passes", wrong, numbers);
}

static inline cl_int check(Device* device, const Memory* output, Check rule) {
    unsigned char *got, *wanted = NULL;
    size_t size = rule.path ? 0 : (size_t)rule.same_as->bytes;
    cl_int status = download(device, output, &got);
    if (status == CL_SUCCESS) status = rule.path ? append_file(&wanted, &size, rule.path) : download(device, rule.same_as, &wanted);
    if (status == CL_SUCCESS) compare(device, got, wanted, (size_t)least((int64_t)size, output->bytes), &rule);
    free(got);
    free(wanted);
    return status;
}

#endif
