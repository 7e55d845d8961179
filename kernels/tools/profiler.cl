// What a rewritten kernel calls to count itself. It takes the same calls as `recorder.cl`, and ignores the values.
// `src/trace/profile/control.rs` mirrors the structs, and `src/trace/profile/events.rs` reads the log.
//
// Every work-item counts its statements and accesses. Those of some groups also log them, in order and with their
// addresses. Only a sample of the launch's groups is started, and each is told which one it stands for.
//
// The rewriter defines these first:
//   CLPAD_REGIONS      how many buffers, images and arrays there are
//   CLPAD_SITES        how many sites there are
//   CLPAD_COUNTERS     how many of them count
//   CLPAD_COUNTER_OF   for each site, its counter
//   CLPAD_SITE_OF      for each counter, its site

// For what runs at every statement or access. PoCL's time to compile a kernel with barriers doubles with each branch.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define CLPAD_HOOK CLPAD_EXTERN_CALL
#else
#define CLPAD_HOOK CLPAD_STATIC
#endif

#define CLPAD_CHUNK_WORDS 32
// A loop that is thinned logs this many rounds in a row, so that the log shows how its addresses move.
#define CLPAD_ROUNDS_IN_A_ROW 4
#define CLPAD_NO_ADDRESS 0xffffffffffffUL

enum { CLPAD_UNSEEN, CLPAD_GLOBAL, CLPAD_LOCAL, CLPAD_OTHER };

// A record's first word is its site times 8, plus its kind. An access adds what it does to its kind.
enum { CLPAD_STEP = 1, CLPAD_ENTER, CLPAD_LEAVE, CLPAD_ACCESS };

typedef struct {
    ulong global_size[3], global_offset[3], group_count[3];
    uint local_size[3], axes;
    uint step_limit, log_words;
} clpad_request;

typedef struct { uint words, is_cut_short, stray_site, padding; } clpad_answers;

typedef struct {
    // Asked of a loop: it logs one in this many rows of rounds.
    uint thinning;
    // One access that was made here.
    uint use, region, bytes;
    uint count_low, count_high;
} clpad_site;

typedef struct {
    clpad_request request;
    clpad_answers answers;
    clpad_site sites[CLPAD_SITES];
} clpad_control;

// A buffer's size in bytes, or an image's in pixels.
typedef struct { ulong x, y, z, pixel_bytes; } clpad_extent;

// `weight` is how many of the launch's groups it stands for.
typedef struct { uint id[3], is_logged; ulong weight; } clpad_group;

// One work-item's state.
typedef struct {
    __global clpad_control* control;
    __global const clpad_extent* extents;
    __global uint* log;
    __global uint* work;

    ulong address[CLPAD_REGIONS], size[CLPAD_REGIONS];
    uchar space[CLPAD_REGIONS];
    ulong first_id[3], weight;
    uint group_id[3];

    uint counts[CLPAD_COUNTERS];
    uint slot, depth, steps, step_limit, barriers, idle_rounds;
    uint next_word, chunk_end;
    // The loop whose round is left out of the log, and the depth of calls that it is at.
    uint thinned_loop, thinned_depth;
    // All ones or zero, so that it also serves as a limit for a count.
    uint is_logging;
    uchar is_logged, is_first_in_group;
} clpad_state;

__constant uint clpad_counter_of[] = { CLPAD_COUNTER_OF };
__constant uint clpad_site_of[] = { CLPAD_SITE_OF };

// Values are not recorded.
#define clpad_number(...) ((void)0)
#define clpad_pointer(...) ((void)0)
#define clpad_copy(...) ((void)0)

CLPAD_STATIC bool clpad_test(CLPAD_SELF, uint site, bool holds) {
    return holds;
}

// ---- The log. A chunk begins with its work-item's slot, and a zero follows its last record.

// Gives room for the words after the first, or 0 if the log is full.
CLPAD_CALL __global uint* clpad_record(CLPAD_SELF, uint site, uint kind, uint words) {
    if (c->next_word + words + 2 > c->chunk_end) {
        uint chunk = atomic_add(&c->control->answers.words, CLPAD_CHUNK_WORDS);
        if (chunk + CLPAD_CHUNK_WORDS > c->control->request.log_words) {
            c->is_logging = c->is_logged = 0;
            return 0;
        }
        c->log[chunk] = c->slot;
        c->next_word = chunk + 1;
        c->chunk_end = chunk + CLPAD_CHUNK_WORDS;
    }
    __global uint* record = c->log + c->next_word;
    c->next_word += 1 + words;
    record[0] = site * 8 + kind;
    record[1 + words] = 0;
    return record + 1;
}

// ---- Steps, calls and loops

CLPAD_STATIC uint clpad_count(CLPAD_SELF, uint site) {
    return c->counts[clpad_counter_of[site]]++;
}

// Counts an access. One that is not logged still takes the slow path the first time, which describes it to the host.
CLPAD_STATIC bool clpad_needs_slow_path(CLPAD_SELF, uint site) {
    return clpad_count(c, site) <= c->is_logging;
}

CLPAD_HOOK void clpad_step(CLPAD_SELF, uint site) {
    clpad_count(c, site);
    c->steps++;
    if (c->is_logging) clpad_record(c, site, CLPAD_STEP, 0);
}

// A round ends with the next one, with its loop, and with anything around that loop.
CLPAD_CALL void clpad_end_round(CLPAD_SELF, uint loop) {
    if (c->depth <= c->thinned_depth && loop <= c->thinned_loop) c->is_logging = CLPAD_NONE;
}

CLPAD_CALL void clpad_thin_round(CLPAD_SELF, uint loop, uint round) {
    clpad_end_round(c, loop);
    if (!c->is_logging || round / CLPAD_ROUNDS_IN_A_ROW % c->control->sites[loop].thinning == 0) return;
    c->is_logging = 0;
    c->thinned_loop = loop;
    c->thinned_depth = c->depth;
}

CLPAD_HOOK void clpad_begin_round(CLPAD_SELF, uint loop, uint round) {
    clpad_count(c, loop);
    if (c->is_logged) clpad_thin_round(c, loop, round);
}
#define CLPAD_ROUND(site, round) clpad_begin_round(clpad, site, round)

CLPAD_HOOK void clpad_end_loop(CLPAD_SELF, uint loop) {
    if (c->is_logged) clpad_end_round(c, loop);
}

CLPAD_HOOK void clpad_enter(CLPAD_SELF, uint site) {
    clpad_count(c, site);
    c->depth++;
    if (c->is_logging) clpad_record(c, site, CLPAD_ENTER, 0);
}

CLPAD_HOOK void clpad_leave(CLPAD_SELF) {
    clpad_end_loop(c, 0);
    c->depth--;
    if (c->is_logging) clpad_record(c, 0, CLPAD_LEAVE, 0);
}

CLPAD_STATIC bool clpad_goes_on(CLPAD_SELF) {
    return c->steps < c->step_limit;
}

// A loop with a barrier must end for a whole group at once, so it goes by what all of the group count alike.
CLPAD_STATIC bool clpad_group_goes_on(CLPAD_SELF) {
    bool goes_on = (++c->idle_rounds < c->step_limit) & (c->barriers < c->step_limit / 16);
    c->step_limit *= goes_on;
    return goes_on;
}

CLPAD_STATIC void clpad_after_barrier(CLPAD_SELF, uint site) {
    c->barriers++;
    c->idle_rounds = 0;
}

// ---- Memory

CLPAD_STATIC void clpad_add_region(CLPAD_SELF, uint region, uint space, ulong address, ulong bytes) {
    c->space[region] = space;
    c->address[region] = address;
    c->size[region] = bytes;
}

CLPAD_CALL void clpad_keep_access(CLPAD_SELF, uint site, uint region, uint use, ulong offset, uint bytes) {
    use = use & CLPAD_WRITES ? use & (CLPAD_READS | CLPAD_WRITES) : CLPAD_READS;
    __global clpad_site* described = c->control->sites + site;
    if (!described->use) {
        described->region = region;
        described->bytes = bytes;
        described->use = use;
    }
    __global uint* record = c->is_logging ? clpad_record(c, site, CLPAD_ACCESS + use, 3) : 0;
    if (record) vstore3((uint3)(bytes, (uint)offset, (uint)(offset >> 32) << 16 | region), 0, record);
}

CLPAD_STATIC bool clpad_holds(CLPAD_SELF, uint region, ulong address, ulong bytes) {
    return (bytes <= c->size[region]) & (address - c->address[region] <= c->size[region] - bytes);
}

// Gives what to take from the address: an access that is out of bounds goes to the start of its region.
CLPAD_EXTERN_CALL ulong clpad_look_at_access(
    CLPAD_SELF, uint site, uint region, uint use, uint space, ulong address, ulong bytes
) {
    for (uint each = 0; region == CLPAD_NONE && each < CLPAD_REGIONS; each++)
        if ((CLPAD_HAS_GENERIC || c->space[each] == space) && clpad_holds(c, each, address, bytes)) region = each;
    if (region == CLPAD_NONE || c->space[region] == CLPAD_UNSEEN) return 0;

    ulong offset = address - c->address[region];
    uint before = CLPAD_SPARED_BEFORE(use), after = CLPAD_SPARED_AFTER(use);
    clpad_keep_access(c, site, region, use, offset + before, bytes - before - after);
    if (clpad_holds(c, region, address, bytes)) return 0;
    atomic_min(&c->control->answers.stray_site, site);
    return offset;
}

// `qualifier` is a space as pointers have it, and `flat` the one in which its addresses are compared.
#define CLPAD_SPACE(qualifier, flat, space, is_counted) \
    CLPAD_STATIC CLPAD_OVERLOAD ulong clpad_address(const volatile qualifier void* pointer) { \
        return (uintptr_t)(const volatile flat void*)pointer; \
    } \
    CLPAD_STATIC CLPAD_OVERLOAD uint clpad_space(const volatile qualifier void* pointer) { \
        return space; \
    } \
    CLPAD_HOOK CLPAD_OVERLOAD qualifier void* clpad_access( \
        CLPAD_SELF, uint site, uint region, uint use, const volatile qualifier void* pointer, ulong bytes \
    ) { \
        if (!is_counted) return (qualifier void*)pointer; \
        ulong address = clpad_address(pointer), excess = 0; \
        bool is_plain = !clpad_needs_slow_path(c, site); \
        if (!is_plain || region != CLPAD_NONE && !clpad_holds(c, region, address, bytes)) \
            excess = clpad_look_at_access(c, site, region, use, space, address, bytes); \
        return (qualifier char*)pointer - excess; \
    }

CLPAD_SPACE(__global, CLPAD_FLAT(__global), CLPAD_GLOBAL, true)
CLPAD_SPACE(__local, CLPAD_FLAT(__local), CLPAD_LOCAL, true)
// A pointer that names no space is private or generic, by the version and the compiler.
CLPAD_SPACE(, , CLPAD_OTHER, CLPAD_HAS_GENERIC)
CLPAD_SPACE(__constant, __constant, CLPAD_OTHER, false)

#define CLPAD_REGION(site, region, pointer, bytes, row, column, item) \
    clpad_add_region(clpad, region, clpad_space(pointer), clpad_address(pointer), bytes)

// A copy that a whole group makes together counts once.
CLPAD_HOOK bool clpad_allows(CLPAD_SELF, uint site, uint region, uint use, uint space, ulong address, ulong bytes) {
    if (c->is_first_in_group) {
        clpad_count(c, site);
        clpad_look_at_access(c, site, region, use, space, address, bytes);
    }
    return region == CLPAD_NONE || clpad_holds(c, region, address, bytes);
}
#define CLPAD_ALLOWS(site, region, use, pointer, bytes) \
    clpad_allows(clpad, site, region, use, clpad_space(pointer), clpad_address(pointer), bytes)

// ---- Images

// Which pixel a float names depends on the sampler, so it has no address.
CLPAD_CALL void clpad_keep_pixel(CLPAD_SELF, uint site, uint region, uint use, int x, int y, int z, bool is_float) {
    clpad_extent extent = c->extents[region];
    int3 at = clamp((int3)(x, y, z), (int3)(0), (int3)((int)extent.x, (int)extent.y, (int)extent.z) - 1);
    ulong offset = ((at.z * extent.y + at.y) * extent.x + at.x) * extent.pixel_bytes;
    clpad_keep_access(c, site, region, use, is_float ? CLPAD_NO_ADDRESS : offset, extent.pixel_bytes);
}

CLPAD_HOOK bool clpad_allows_pixel(CLPAD_SELF, uint site, uint region, uint use, int3 at, bool is_float) {
    if (clpad_needs_slow_path(c, site)) clpad_keep_pixel(c, site, region, use, at.x, at.y, at.z, is_float);
    __global const clpad_extent* extent = c->extents + region;
    return !(use & CLPAD_WRITES) || (uint)at.x < extent->x && (uint)at.y < extent->y && (uint)at.z < extent->z;
}

CLPAD_ALL_COORDINATES

// ---- The ids that the work-item would have in the whole launch

CLPAD_STATIC size_t clpad_get_global_id(CLPAD_SELF, uint axis) {
    return axis < 3 ? c->first_id[axis] + get_local_id(axis) : 0;
}

CLPAD_STATIC size_t clpad_get_group_id(CLPAD_SELF, uint axis) {
    return axis < 3 ? c->group_id[axis] : 0;
}

CLPAD_STATIC size_t clpad_get_global_size(CLPAD_SELF, uint axis) {
    return axis < 3 ? c->control->request.global_size[axis] : 1;
}

CLPAD_STATIC size_t clpad_get_global_offset(CLPAD_SELF, uint axis) {
    return axis < 3 ? c->control->request.global_offset[axis] : 0;
}

CLPAD_STATIC size_t clpad_get_num_groups(CLPAD_SELF, uint axis) {
    return axis < 3 ? c->control->request.group_count[axis] : 1;
}

CLPAD_STATIC uint clpad_get_work_dim(CLPAD_SELF) {
    return c->control->request.axes;
}

CLPAD_STATIC size_t clpad_get_global_linear_id(CLPAD_SELF) {
    size_t id = 0;
    for (uint axis = 3; axis-- > 0;)
        id = id * clpad_get_global_size(c, axis) + clpad_get_global_id(c, axis) - clpad_get_global_offset(c, axis);
    return id;
}

// ---- The start and the end

CLPAD_CALL void clpad_start(CLPAD_SELF, __global const clpad_group* group) {
    __global const clpad_request* request = &c->control->request;
    for (uint axis = 0; axis < 3; axis++) {
        c->group_id[axis] = group->id[axis];
        c->first_id[axis] = request->global_offset[axis] + (ulong)group->id[axis] * request->local_size[axis];
    }
    c->weight = group->weight;
    c->is_logged = group->is_logged;
    c->is_logging = c->is_logged ? CLPAD_NONE : 0;
    c->step_limit = request->step_limit;
    c->depth = c->steps = c->barriers = c->idle_rounds = 0;
    c->next_word = c->chunk_end = c->thinned_loop = c->thinned_depth = 0;
    for (uint region = 0; region < CLPAD_REGIONS; region++) clpad_add_region(c, region, CLPAD_UNSEEN, 0, 0);
    for (uint counter = 0; counter < CLPAD_COUNTERS; counter++) c->counts[counter] = 0;
}

CLPAD_STATIC void clpad_begin(
    CLPAD_SELF, __global clpad_control* control, __global const clpad_extent* extents, __global uint* log,
    __global const clpad_group* groups, __global uint* work
) {
    c->control = control;
    c->extents = extents;
    c->log = log;
    c->work = work;
    __global const uint* size = control->request.local_size;
    uint group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
    uint item = (get_local_id(2) * size[1] + get_local_id(1)) * size[0] + get_local_id(0);
    c->slot = group * size[0] * size[1] * size[2] + item;
    c->is_first_in_group = item == 0;
    clpad_start(c, groups + group);
}

// Adds the work-item's counts to the launch's, which have 64 bits.
CLPAD_CALL void clpad_finish(CLPAD_SELF) {
    c->work[c->slot] = c->steps;
    if (c->steps >= c->step_limit) c->control->answers.is_cut_short = 1;
    for (uint counter = 0; counter < CLPAD_COUNTERS; counter++) {
        ulong count = c->counts[counter] * c->weight;
        if (!count) continue;
        __global clpad_site* site = c->control->sites + clpad_site_of[counter];
        uint low = count, high = count >> 32;
        high += atomic_add(&site->count_low, low) + low < low;
        if (high) atomic_add(&site->count_high, high);
    }
}
