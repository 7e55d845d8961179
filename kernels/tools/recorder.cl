// What a rewritten kernel calls to record itself. `src/trace/rewrite` writes the calls, `src/trace/control.rs` mirrors
// the structs, and `src/trace/log.rs` reads the log.
//
// The rewriter defines these first:
//   CLPAD_REGIONS            how many buffers, images and arrays there are
//   CLPAD_DEPTH              how deep calls can nest
//   CLPAD_KNOWS_ALL_MEMORY   0 if a private or constant pointer may point outside every region
//   CLPAD_SEEKS_NAN          1 to compare each result with its operands
//
// The larger functions are not inlined, since that would take most of the time of a build.

#define CLPAD_HITS 256
#define CLPAD_SCRATCH_BYTES 128
#define CLPAD_LONGEST_VALUE 65536u
#define CLPAD_SAMPLE_WORDS 34

// Address spaces. A region is unseen before its declaration has run, and gone once its function has returned.
enum { CLPAD_UNSEEN, CLPAD_GLOBAL, CLPAD_LOCAL, CLPAD_PRIVATE, CLPAD_CONSTANT, CLPAD_GONE, CLPAD_NULL };

// The kinds of record. A record's first word is its site times 16, plus its kind.
enum {
    CLPAD_STEP = 1, CLPAD_ENTER, CLPAD_LEAVE, CLPAD_VALUE, CLPAD_VALUE_READ, CLPAD_ACCESS, CLPAD_PIXEL, CLPAD_SIZES,
    CLPAD_DECLARE, CLPAD_BARRIER, CLPAD_ORIGIN
};

// A value's role. The bits below these hold its variable, counted from 1.
enum { CLPAD_OPERAND = 1 << 29, CLPAD_RESULT = 1 << 30 };

// A type's code is its scalar times 32, plus its lanes. The code 0 leaves the type to the site.
enum { CLPAD_HALF = 9, CLPAD_FLOAT, CLPAD_DOUBLE, CLPAD_POINTER = 12 * 32 };

enum { CLPAD_OUT_OF_BOUNDS = 1, CLPAD_STEP_LIMIT };

typedef struct {
    ulong watch_offset, watch_bytes;
    uint item[3], first_step, window_steps, step_limit, log_words;
    uint watch_region, watch_barriers;
    uint sample_variable, sample_site, sample_arrival;
    uint ignores_infinities, padding;
} clpad_request;

typedef struct {
    uint words, steps, is_log_full, barriers_before;
    uint stop, stop_step, origin_step;
    uint local_id[3], local_size[3];
    uint first_out_of_bounds, first_endless, first_non_finite;
    uint is_aborted, hit_count;
} clpad_answers;

typedef struct { uint item, step; } clpad_hit;

typedef struct {
    clpad_request request;
    clpad_answers answers;
    clpad_hit hits[CLPAD_HITS];
} clpad_control;

// A buffer's size in bytes, or an image's in pixels.
typedef struct { ulong x, y, z; } clpad_extent;

typedef struct { uint function_site, caller_site, caller_level; } clpad_call;

// One work-item's state.
typedef struct {
    // An access that is out of bounds goes to a scratch area of its own space.
    uchar scratch[CLPAD_SCRATCH_BYTES] __attribute__((aligned(CLPAD_SCRATCH_BYTES)));
    __global uchar* global_scratch;
    __local uchar* local_scratch;

    __global clpad_control* control;
    __global const clpad_extent* extents;
    __global uint* log;
    __global uint* sample;

    ulong address[CLPAD_REGIONS], size[CLPAD_REGIONS];
    uchar space[CLPAD_REGIONS];
    clpad_call calls[CLPAD_DEPTH];

    uint item, site, depth, steps, next_check, words, dumped_words, barriers, idle_rounds, arrivals;
    // The worst of the statement's operands so far: 0 finite, 1 infinite, 2 NaN.
    uint level;
    uchar is_recorded, is_in_recorded_group, is_logging, is_exhausted;
} clpad_state;

__constant uchar clpad_zeros[CLPAD_SCRATCH_BYTES] __attribute__((aligned(CLPAD_SCRATCH_BYTES))) = { 0 };

// ---- The log

// Gives room for the words after the first, or 0 if nothing is being logged.
CLPAD_CALL __global uint* clpad_record(CLPAD_SELF, uint site, uint kind, uint words) {
    if (!c->is_logging) return 0;
    if (c->words + 1 + words > c->control->request.log_words) {
        c->control->answers.is_log_full = 1;
        c->is_logging = 0;
        return 0;
    }
    __global uint* record = c->log + c->words;
    c->words += 1 + words;
    record[0] = site * 16 + kind;
    return record + 1;
}

CLPAD_CALL __global uchar* clpad_value_record(CLPAD_SELF, uint site, uint kind, uint code, uint bytes) {
    __global uint* record = clpad_record(c, site, kind, 1 + (bytes + 3) / 4);
    if (!record) return 0;
    record[0] = code << 20 | bytes;
    return (__global uchar*)(record + 1);
}

CLPAD_CALL void clpad_declare(CLPAD_SELF, uint site) {
    clpad_record(c, site, CLPAD_DECLARE, 0);
}

// The recorded work-item goes on after this, unrecorded, since its group may wait for it at a barrier.
CLPAD_STATIC void clpad_stop(CLPAD_SELF, uint reason) {
    if (c->is_recorded && !c->control->answers.stop) {
        c->control->answers.stop = reason;
        c->control->answers.stop_step = c->steps - 1;
    }
    c->is_logging = 0;
}

// ---- Steps, calls and loops

// From now on its loops end at once. So do those of other work-items, or an endless kernel would take hours.
CLPAD_CALL void clpad_exhaust(CLPAD_SELF) {
    if (c->is_exhausted) return;
    c->is_exhausted = 1;
    atomic_min(&c->control->answers.first_endless, c->item);
    atomic_xchg(&c->control->answers.is_aborted, 1);
    clpad_stop(c, CLPAD_STEP_LIMIT);
}

CLPAD_STATIC uint clpad_is_aborted(CLPAD_SELF) {
    return *(volatile __global uint*)&c->control->answers.is_aborted;
}

CLPAD_STATIC void clpad_log_call(CLPAD_SELF, uint depth) {
    __global uint* record = clpad_record(c, c->calls[depth].function_site, CLPAD_ENTER, 1);
    if (record) record[0] = c->calls[depth].caller_site;
}

// What most steps can skip: the window, the sample and the limit.
CLPAD_CALL void clpad_check_step(CLPAD_SELF, uint site, uint step) {
    __global const clpad_request* request = &c->control->request;
    if (step >= request->step_limit) clpad_exhaust(c);
    if (!c->is_recorded && clpad_is_aborted(c)) c->is_exhausted = 1;

    if (c->sample && site == request->sample_site && c->arrivals++ == request->sample_arrival) {
        c->sample[0] = 1;
        c->sample = 0;
    }
    if (c->is_recorded && step == request->first_step && step > 0 && !c->control->answers.stop) {
        c->is_logging = 1;
        c->control->answers.barriers_before = c->barriers;
        for (uint depth = 0; depth < c->depth; depth++) clpad_log_call(c, depth);
    }
    if (step - request->first_step == request->window_steps) c->is_logging = 0;
    clpad_record(c, site, CLPAD_STEP, 0);
    c->next_check = c->is_recorded || c->sample ? 0 : min(step + 4096, request->step_limit);
}

CLPAD_CALL void clpad_step(CLPAD_SELF, uint site) {
    uint step = c->steps;
    if (step >= c->next_check) clpad_check_step(c, site, step);
    c->steps = step + 1;
    c->site = site;
    c->level = 0;
}

CLPAD_CALL void clpad_enter(CLPAD_SELF, uint site) {
    c->calls[c->depth].function_site = site;
    c->calls[c->depth].caller_site = c->site;
    c->calls[c->depth].caller_level = c->level;
    if (c->is_logging) clpad_log_call(c, c->depth);
    c->depth++;
}

CLPAD_CALL void clpad_leave(CLPAD_SELF) {
    c->depth--;
    c->site = c->calls[c->depth].caller_site;
    c->level = c->calls[c->depth].caller_level;
    if (!c->is_recorded) return;
    clpad_record(c, 0, CLPAD_LEAVE, 0);
    c->control->answers.words = c->words;
    c->control->answers.steps = c->steps;
}

#define CLPAD_ROUND(site, round) clpad_number(clpad, site, 0, round)

CLPAD_STATIC bool clpad_goes_on(CLPAD_SELF) {
    return !c->is_exhausted;
}

// A loop with a barrier must end for a whole group at once, so it goes by what all of the group count alike.
CLPAD_CALL bool clpad_group_goes_on(CLPAD_SELF) {
    uint limit = c->control->request.step_limit;
    if (++c->idle_rounds < limit && c->barriers < limit / 32) return true;
    clpad_exhaust(c);
    return false;
}

// ---- Values

CLPAD_STATIC uint clpad_level_of(uint code, __private const uchar* value) {
    uint scalar = code / 32;
    if (scalar < CLPAD_HALF || scalar > CLPAD_DOUBLE) return 0;
    uint worst = 0;
    for (uint lane = 0; lane < code % 32; lane++) {
        ulong magnitude, infinity;
        if (scalar == CLPAD_HALF) {
            magnitude = ((__private const ushort*)value)[lane] & 0x7fff;
            infinity = 0x7c00;
        } else if (scalar == CLPAD_FLOAT) {
            magnitude = ((__private const uint*)value)[lane] & 0x7fffffff;
            infinity = 0x7f800000;
        } else {
            magnitude = ((__private const ulong*)value)[lane] & 0x7fffffffffffffff;
            infinity = 0x7ff0000000000000;
        }
        worst = max(worst, (uint)(magnitude >= infinity) + (uint)(magnitude > infinity));
    }
    return worst;
}

CLPAD_CALL void clpad_keep(CLPAD_SELF, uint site, uint role, uint code, __private const uchar* value, uint bytes) {
    __global uchar* kept = clpad_value_record(c, site, CLPAD_VALUE, code, bytes);
    if (c->sample && role % CLPAD_OPERAND == c->control->request.sample_variable) {
        c->sample[1] = code << 20 | bytes;
        kept = (__global uchar*)(c->sample + 2);
    }
    for (uint at = 0; kept && at < bytes; at++) kept[at] = value[at];
#if CLPAD_SEEKS_NAN
    uint level = clpad_level_of(code, value);
    if (level <= c->level) return;
    if (role & CLPAD_RESULT && level > c->control->request.ignores_infinities) {
        atomic_min(&c->control->answers.first_non_finite, c->item);
        if (c->is_recorded) c->control->answers.origin_step = min(c->control->answers.origin_step, c->steps - 1);
        clpad_record(c, site, CLPAD_ORIGIN, 0);
    }
    if (role & CLPAD_OPERAND) c->level = level;
#endif
}

#define CLPAD_NUMBER(type, scalar, lanes) \
    CLPAD_CALL CLPAD_OVERLOAD void clpad_number(CLPAD_SELF, uint site, uint role, type value) { \
        if (CLPAD_SEEKS_NAN || c->is_logging || c->sample) \
            clpad_keep(c, site, role, scalar * 32 + lanes, (__private const uchar*)&value, sizeof(type)); \
    }
#define CLPAD_NUMBERS(type, scalar) \
    CLPAD_NUMBER(type, scalar, 1) CLPAD_NUMBER(type##2, scalar, 2) CLPAD_NUMBER(type##3, scalar, 3) \
    CLPAD_NUMBER(type##4, scalar, 4) CLPAD_NUMBER(type##8, scalar, 8) CLPAD_NUMBER(type##16, scalar, 16)

CLPAD_NUMBER(bool, 2, 1)
CLPAD_NUMBERS(char, 1)
CLPAD_NUMBERS(uchar, 2)
CLPAD_NUMBERS(short, 3)
CLPAD_NUMBERS(ushort, 4)
CLPAD_NUMBERS(int, 5)
CLPAD_NUMBERS(uint, 6)
CLPAD_NUMBERS(long, 7)
CLPAD_NUMBERS(ulong, 8)
CLPAD_NUMBERS(float, CLPAD_FLOAT)
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
CLPAD_NUMBERS(half, CLPAD_HALF)
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
CLPAD_NUMBERS(double, CLPAD_DOUBLE)
#endif

CLPAD_STATIC bool clpad_test(CLPAD_SELF, uint site, bool holds) {
    clpad_number(c, site, 0, holds);
    return holds;
}

// ---- Memory

// A region's sizes are logged once, outside the window too, since every access to it is named by them.
CLPAD_EXTERN_CALL void clpad_add_region(
    CLPAD_SELF, uint site, uint region, uint space, ulong address, ulong bytes, uint row, uint column, uint item
) {
    if (c->is_recorded && c->space[region] == CLPAD_UNSEEN) {
        uchar was_logging = c->is_logging;
        c->is_logging = 1;
        __global uint* record = clpad_record(c, site, CLPAD_SIZES, 4);
        c->is_logging = was_logging && record;
        if (record) vstore4((uint4)((uint)bytes, row, column, item), 0, record);
    }
    c->space[region] = space;
    c->address[region] = address;
    c->size[region] = bytes;
    if (c->is_logging) clpad_declare(c, site);
}

CLPAD_STATIC bool clpad_can_alias(uint space, uint other) {
    if (CLPAD_HAS_GENERIC && space < CLPAD_CONSTANT) return other != CLPAD_UNSEEN && other < CLPAD_CONSTANT;
    return space == other;
}

// The region that holds the address, or else the nearest.
CLPAD_CALL uint clpad_find_region(CLPAD_SELF, uint space, ulong address) {
    uint nearest = CLPAD_NONE;
    ulong least = (ulong)-1;
    // Later regions come first, as they may lie where those of a call that has ended were.
    for (uint region = CLPAD_REGIONS; region-- > 0;) {
        if (!clpad_can_alias(space, c->space[region])) continue;
        ulong start = c->address[region];
        if (address - start < c->size[region]) return region;
        ulong distance = address < start ? start - address : address - start - c->size[region];
        if (distance < least) {
            least = distance;
            nearest = region;
        }
    }
    return nearest;
}

CLPAD_CALL void clpad_forget_regions(CLPAD_SELF, uint first, uint end) {
    for (uint region = first; region < end; region++)
        if (c->space[region] == CLPAD_PRIVATE) c->space[region] = CLPAD_GONE;
}

CLPAD_CALL void clpad_keep_pointer(CLPAD_SELF, uint site, uint region, uint space, ulong address) {
    __global uint* record = (__global uint*)clpad_value_record(c, site, CLPAD_VALUE, CLPAD_POINTER, 12);
    if (!record) return;
    if (region == CLPAD_NONE || c->space[region] == CLPAD_UNSEEN) region = clpad_find_region(c, space, address);
    ulong offset = region == CLPAD_NONE ? address : address - c->address[region];
    vstore3((uint3)(region, (uint)offset, (uint)(offset >> 32)), 0, record);
}

CLPAD_CALL void clpad_add_hit(CLPAD_SELF) {
    uint barriers = c->control->request.watch_barriers;
    if (barriers != CLPAD_NONE && (!c->is_in_recorded_group || c->barriers >= barriers)) return;
    __global clpad_hit* hit = c->control->hits + atomic_inc(&c->control->answers.hit_count) % CLPAD_HITS;
    hit->item = c->item;
    hit->step = c->steps - 1;
}

CLPAD_CALL void clpad_report_out_of_bounds(CLPAD_SELF) {
    atomic_min(&c->control->answers.first_out_of_bounds, c->item);
    clpad_stop(c, CLPAD_OUT_OF_BOUNDS);
}

// Checks and logs an access. `region` is CLPAD_NONE where the source does not show which is meant.
CLPAD_EXTERN_CALL bool clpad_allows(
    CLPAD_SELF, uint site, uint region, uint use, uint space, ulong address, ulong bytes
) {
    bool is_unsure = region != CLPAD_NONE && c->space[region] == CLPAD_UNSEEN;
    if (region == CLPAD_NONE || is_unsure) {
        is_unsure |= !CLPAD_KNOWS_ALL_MEMORY && space > CLPAD_LOCAL;
        region = clpad_find_region(c, space, address);
        // What a null pointer leads to is near no buffer.
        if (space == CLPAD_GLOBAL && address < 0x10000) region = CLPAD_NONE;
    }
    ulong offset = region == CLPAD_NONE ? address : address - c->address[region];
    bool is_inside = region != CLPAD_NONE && bytes <= c->size[region] && offset <= c->size[region] - bytes;
    if (is_unsure && !is_inside) {
        region = CLPAD_NONE;
        is_inside = true;
    }
    if (c->is_logging) {
        __global uint* record = clpad_record(c, site, CLPAD_ACCESS, 5);
        if (record) vstore4((uint4)(region, (uint)offset, (uint)(offset >> 32), (uint)bytes), 0, record);
        if (record) record[4] = is_inside ? 0 : use;
    }
    if (!is_inside) {
        clpad_report_out_of_bounds(c);
        return false;
    }
    if (use & CLPAD_WRITES) {
        // By address, since a buffer may be bound to two arguments.
        __global const clpad_request* request = &c->control->request;
        uint watched = request->watch_region;
        if (watched == CLPAD_NONE || !clpad_can_alias(space, c->space[watched])) return true;
        ulong start = c->address[watched] + request->watch_offset;
        ulong first = address + CLPAD_SPARED_BEFORE(use), end = address + bytes - CLPAD_SPARED_AFTER(use);
        if (first < start + request->watch_bytes && start < end) clpad_add_hit(c);
    }
    return true;
}

// For an element that is too large for the scratch area: the address of a region that can take it, or 0.
CLPAD_CALL ulong clpad_stand_in(CLPAD_SELF, uint space, ulong bytes) {
    for (uint region = 0; region < CLPAD_REGIONS && bytes > CLPAD_SCRATCH_BYTES; region++)
        if (c->space[region] == space && c->size[region] >= bytes) return c->address[region];
    return 0;
}

// `qualifier` is a space as pointers have it, and `flat` the one in which its addresses are compared.
#define CLPAD_SPACE(qualifier, flat, space, scratch, call) \
    CLPAD_STATIC CLPAD_OVERLOAD ulong clpad_address(const volatile qualifier void* pointer) { \
        return (uintptr_t)(const volatile flat void*)pointer; \
    } \
    CLPAD_STATIC CLPAD_OVERLOAD uint clpad_space(const volatile qualifier void* pointer) { \
        return space; \
    } \
    call CLPAD_OVERLOAD void clpad_copy( \
        CLPAD_SELF, uint site, uint kind, const volatile qualifier void* pointer, ulong size \
    ) { \
        uint bytes = min(size, (ulong)CLPAD_LONGEST_VALUE); \
        __global uchar* kept = c->is_logging ? clpad_value_record(c, site, kind, 0, bytes) : 0; \
        for (uint at = 0; kept && at < bytes; at++) kept[at] = ((const volatile qualifier uchar*)pointer)[at]; \
    } \
    call CLPAD_OVERLOAD qualifier void* clpad_access( \
        CLPAD_SELF, uint site, uint region, uint use, const volatile qualifier void* pointer, ulong bytes \
    ) { \
        if (clpad_allows(c, site, region, use, space, clpad_address(pointer), bytes)) { \
            if (use & CLPAD_READS && c->is_logging) clpad_copy(c, site, CLPAD_VALUE_READ, pointer, bytes); \
            return (qualifier void*)pointer; \
        } \
        uintptr_t stand_in = clpad_stand_in(c, space, bytes); \
        return stand_in ? (qualifier void*)(flat void*)stand_in : (qualifier void*)scratch; \
    } \
    call CLPAD_OVERLOAD void clpad_pointer( \
        CLPAD_SELF, uint site, uint region, const volatile qualifier void* pointer \
    ) { \
        if (!c->is_logging) return; \
        if (pointer) clpad_keep_pointer(c, site, region, space, clpad_address(pointer)); \
        else clpad_keep_pointer(c, site, CLPAD_NONE, CLPAD_NULL, 0); \
    }

CLPAD_SPACE(__global, CLPAD_FLAT(__global), CLPAD_GLOBAL, c->global_scratch, CLPAD_CALL)
CLPAD_SPACE(__local, CLPAD_FLAT(__local), CLPAD_LOCAL, c->local_scratch, CLPAD_EXTERN_CALL)
// A pointer that names no space is private or generic, by the version and the compiler. This takes either.
CLPAD_SPACE(, , CLPAD_PRIVATE, c->scratch, CLPAD_EXTERN_CALL)
CLPAD_SPACE(__constant, __constant, CLPAD_CONSTANT, clpad_zeros, CLPAD_CALL)


#define CLPAD_REGION(site, region, pointer, bytes, row, column, item) \
    clpad_add_region(clpad, site, region, clpad_space(pointer), clpad_address(pointer), bytes, row, column, item)
#define CLPAD_ALLOWS(site, region, use, pointer, bytes) \
    clpad_allows(clpad, site, region, use, clpad_space(pointer), clpad_address(pointer), bytes)

// ---- Images

// `at` holds the bits of floats if `is_float`. Such coordinates always go through a sampler.
CLPAD_CALL bool clpad_allows_pixel(CLPAD_SELF, uint site, uint region, uint use, int3 at, bool is_float) {
    clpad_extent extent = c->extents[region];
    bool is_inside = (uint)at.x < extent.x && (uint)at.y < extent.y && (uint)at.z < extent.z;
    bool is_allowed = is_inside || is_float || use & CLPAD_SAMPLES;
    if (c->is_logging) {
        __global uint* record = clpad_record(c, site, CLPAD_PIXEL, 6);
        if (record) vstore3((uint3)(region, is_allowed ? 0 : use, is_float), 0, record);
        if (record) vstore3(as_uint3(at), 1, record);
    }
    __global const clpad_request* request = &c->control->request;
    if (!is_allowed) {
        clpad_report_out_of_bounds(c);
    } else if (use & CLPAD_WRITES && region == request->watch_region) {
        if (((ulong)at.z * extent.y + at.y) * extent.x + at.x == request->watch_offset) clpad_add_hit(c);
    }
    return is_allowed;
}

CLPAD_ALL_COORDINATES

// ---- Work-groups

// Copies of local memory may fill a quarter of the log.
CLPAD_CALL void clpad_after_barrier(CLPAD_SELF, uint site) {
    c->barriers++;
    c->idle_rounds = 0;
    if (!c->is_logging) return;
    clpad_record(c, site, CLPAD_BARRIER, 0);
    if (c->dumped_words > c->control->request.log_words / 4) return;
    for (uint region = 0; region < CLPAD_REGIONS; region++) {
        if (c->space[region] != CLPAD_LOCAL) continue;
        uint before = c->words;
        __global uint* record = clpad_record(c, site, CLPAD_ACCESS, 5);
        if (record) vstore4((uint4)(region, 0, 0, 0), 0, record);
        if (record) record[4] = 0;
        __local void* start = (__local void*)(CLPAD_FLAT(__local) void*)(uintptr_t)c->address[region];
        clpad_copy(c, site, CLPAD_VALUE_READ, start, c->size[region]);
        c->dumped_words += c->words - before;
    }
}

// The rest of the group waits while the recorded work-item copies local memory.
CLPAD_STATIC void clpad_hold_group(void) {
    barrier(CLK_LOCAL_MEM_FENCE);
}

CLPAD_CALL void clpad_start(CLPAD_SELF, uint3 id, uint3 size, uint3 local_id, uint3 local_size) {
    __global const clpad_request* request = &c->control->request;
    uint3 recorded = vload3(0, request->item);
    c->item = (id.z * size.y + id.y) * size.x + id.x;
    c->is_recorded = all(recorded == id);
    c->is_in_recorded_group = all(recorded - (id - local_id) < local_size);
    c->sample = 0;
    if (c->is_in_recorded_group && request->sample_variable) {
        c->sample = c->log + ((local_id.z * local_size.y + local_id.y) * local_size.x + local_id.x) * CLPAD_SAMPLE_WORDS;
        c->sample[0] = 0;
        c->sample[1] = 0;
    }
    if (c->is_recorded) {
        vstore3(local_id, 0, c->control->answers.local_id);
        vstore3(local_size, 0, c->control->answers.local_size);
    }
    c->is_logging = c->is_recorded && request->first_step == 0;
    c->is_exhausted = 0;
    c->site = CLPAD_NONE;
    c->depth = c->steps = c->next_check = c->words = c->dumped_words = 0;
    c->barriers = c->idle_rounds = c->arrivals = 0;
    // A kernel's arguments make no NaN.
    c->level = 2;
    for (uint region = 0; region < CLPAD_REGIONS; region++) c->space[region] = CLPAD_UNSEEN;
}

#define CLPAD_AXES(function) (uint3)((uint)function(0), (uint)function(1), (uint)function(2))

CLPAD_STATIC void clpad_begin(
    CLPAD_SELF, __global clpad_control* control, __global const clpad_extent* extents, __global uint* log,
    __global uchar* scratch
) {
    c->control = control;
    c->extents = extents;
    c->log = log;
    c->global_scratch = scratch;
    c->local_scratch = 0;
    uint3 id = CLPAD_AXES(get_global_id) - CLPAD_AXES(get_global_offset);
    clpad_start(c, id, CLPAD_AXES(get_global_size), CLPAD_AXES(get_local_id), CLPAD_AXES(get_local_size));
}

// Once a work-item has passed the limit, the groups that have not begun skip their loops with barriers.
CLPAD_STATIC void clpad_agree_on_abort(CLPAD_SELF, __local uint* is_aborted) {
    if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0)
        *is_aborted = clpad_is_aborted(c) && !c->is_in_recorded_group;
    barrier(CLK_LOCAL_MEM_FENCE);
    c->barriers = *is_aborted << 30;
    c->is_exhausted = *is_aborted;
}
