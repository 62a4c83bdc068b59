/*
 * HDF5 has no public call that says where a chunk is without flushing it. Three private ones do:
 *
 * - H5D__chunk_lookup begins each write to a chunk. It ties HDF5's internal state for a dataset to the dataset that
 *   the job named, and gives the address of an unfiltered chunk, which is rewritten in place.
 * - H5D__chunk_file_alloc allocates space for any other chunk, just before its bytes are written.
 * - H5D__chunk_dest frees that state, whose memory may then be reused for another dataset.
 *
 * Chunks that do not fit in the tables get no position in the journal.
 */
#include "chunk_locations.h"

#include "common/sys.h"
#include "core/process.h"
#include "loader/caller_symbols.h"

/* The releases that ChunkLocationsTest covers, and the offset in H5D_shared_t of their chunk index's layout. */
static const struct release {
    unsigned major, minor, patch;
    size_t layout_at;
} releases[] = {{1, 10, 6, 0x108}, {1, 10, 8, 0x108}, {1, 14, 6, 0x108}, {2, 2, 0, 0xf8}};

/* The offsets and structures below are the same in all those releases. */
enum { CHUNK_LAYOUT_AT = 0x108 };

/* H5D_t */
struct private_dataset {
    const void *file;
    uint64_t address;
    uint64_t unused[4];
    uintptr_t shared;
};

/* H5F_block_t, and the filter mask that follows it in H5D_chunk_ud_t. */
struct private_block {
    int64_t address, length;
    uint32_t mask;
};

/* H5D_chunk_ud_t */
struct private_lookup {
    uintptr_t layout;
    uint64_t unused[3];
    struct private_block block;
};

/* H5D_chk_idx_info_t */
struct private_index {
    const void *file, *pipeline;
    uintptr_t layout;
};

/* Stands for the dataset in a write of H5Ocopy. No object header has this address. */
enum { ANY_COPY = 0 };

enum { WAYS = 16, MAX_REMEMBERED_DIMENSIONS = 8 };

/* The loaded copies of HDF5. `allocate` is set last. */
static struct hdf5_copy {
    _Atomic(const void *) allocate;
    const void *destroy;
    const struct release *release; /* NULL if it is not a known one */
} copies[16];

/* Maps the address of HDF5's internal state for an open dataset to that dataset. */
static struct binding {
    uintptr_t shared; /* 0 if the slot is free */
    uint64_t serial;
    unsigned epoch;
    struct dataset dataset;
} bindings[16381];

/* An unfiltered chunk that has space in the file, and changes in HDF5's cache that will be written there. */
static struct rewrite {
    const struct binding *binding;
    uint64_t serial;
    int64_t offset, length;
    uint64_t position[MAX_REMEMBERED_DIMENSIONS];
} rewrites[16381];

static bool enabled;
static atomic_bool any_rewrites;

/* The chunk that this thread is about to write. */
static THREAD_LOCAL struct {
    int handle; /* 0 if there is none */
    uint32_t mask;
    uint64_t dataset;
    int64_t offset, length;
    unsigned rank;
    uint64_t position[MAX_DIMENSIONS];
} expected;

static THREAD_LOCAL struct dataset_call current_call;

static const struct release *query_release(const void *caller)
{
    unsigned major = 0, minor = 0, patch = 0;
    ((herr_t(*)(unsigned *, unsigned *, unsigned *))hdf5_function(caller, "H5get_libversion"))(&major, &minor, &patch);
    for (const struct release *release = releases; release < releases + COUNT(releases); release++)
        if (release->major == major && release->minor == minor && release->patch == patch)
            return release;
    return NULL;
}

static const struct hdf5_copy *copy_with(const void *function)
{
    for (const struct hdf5_copy *copy = copies; copy < copies + COUNT(copies) && copy->allocate; copy++)
        if (copy->allocate == function || copy->destroy == function)
            return copy;
    return NULL;
}

/* Called before a public call, since calling HDF5 inside a private one would clear the error stack. */
static const struct release *release_for(const void *caller)
{
    static atomic_size_t taken;
    const void *library = function_for_caller(caller, "H5open");
    const void *allocate = function_in_same_library(library, "H5D__chunk_file_alloc");
    const struct hdf5_copy *known = allocate ? copy_with(allocate) : NULL;
    if (known || !allocate)
        return known ? known->release : NULL;
    size_t index = taken++;
    if (index >= COUNT(copies))
        return NULL;
    copies[index].release = query_release(caller);
    copies[index].destroy = function_in_same_library(library, "H5D__chunk_dest");
    copies[index].allocate = allocate;
    return copies[index].release;
}

struct dataset_call dataset_call_enter(const void *caller, struct dataset_call entered)
{
    KEEP_ERRNO;
    struct dataset_call outer = current_call;
    entered.release = enabled && entered.count && entered.datasets->file ? release_for(caller) : NULL;
    current_call = entered;
    return outer;
}

void dataset_call_leave(struct dataset_call outer)
{
    current_call = outer;
    expected.handle = 0;
}

/* Searches the slots where `shared` may be for one that holds `wanted`. All tables need the process lock. */
static struct binding *binding_slot(uintptr_t shared, uintptr_t wanted)
{
    for (size_t way = 0; way < WAYS; way++) {
        struct binding *binding = &bindings[(shared + way) % COUNT(bindings)];
        if (binding->shared == wanted)
            return binding;
    }
    return NULL;
}

static const struct binding *bind(uintptr_t shared, const struct dataset *dataset)
{
    static uint64_t serials;
    struct binding *binding = binding_slot(shared, shared);
    if (binding && binding->epoch == process.epoch && binding->dataset.handle == dataset->handle &&
        binding->dataset.address == dataset->address)
        return binding;
    if (binding || (binding = binding_slot(shared, 0)))
        *binding = (struct binding){shared, ++serials, process.epoch, *dataset};
    return binding;
}

static bool is_live(const struct rewrite *rewrite)
{
    return rewrite->binding && rewrite->binding->serial == rewrite->serial && rewrite->binding->epoch == process.epoch;
}

/* Finds the rewrite at this offset. If there is none, returns a free slot with `or_free`, and otherwise NULL. */
static struct rewrite *rewrite_at(int handle, int64_t offset, bool or_free)
{
    struct rewrite *vacant = NULL;
    for (size_t way = 0; way < WAYS; way++) {
        struct rewrite *rewrite = &rewrites[((uint64_t)offset + way) % COUNT(rewrites)];
        if (!is_live(rewrite))
            vacant = vacant ? vacant : rewrite;
        else if (rewrite->offset == offset && rewrite->binding->dataset.handle == handle)
            return rewrite;
    }
    return or_free ? vacant : NULL;
}

static void expect(const struct dataset *dataset, int64_t offset, int64_t length, const uint64_t *position)
{
    expected.handle = dataset->handle;
    expected.mask = 0;
    expected.dataset = dataset->address;
    expected.offset = offset;
    expected.length = length;
    expected.rank = dataset->rank;
    memcpy(expected.position, position, dataset->rank * sizeof *position);
}

/* HDF5's addresses are relative to the superblock. */
static int64_t offset_of(const struct dataset *dataset, const struct private_block *block)
{
    return dataset->file->target.signature.offset + block->address;
}

static void expect_rewrite(const struct binding *binding, const struct private_block *block, const uint64_t *position)
{
    const struct dataset *dataset = &binding->dataset;
    int64_t offset = offset_of(dataset, block);
    struct rewrite *rewrite = rewrite_at(dataset->handle, offset, !current_call.resizing);
    /* A shrinking dataset looks up the chunks that it frees, so they will not be rewritten. */
    if (current_call.resizing) {
        if (rewrite)
            rewrite->binding = NULL;
        return;
    }
    expect(dataset, offset, block->length, position);
    if (rewrite && dataset->rank <= MAX_REMEMBERED_DIMENSIONS) {
        *rewrite = (struct rewrite){binding, binding->serial, offset, block->length, {0}};
        memcpy(rewrite->position, position, dataset->rank * sizeof *position);
        any_rewrites = true;
    }
}

void chunk_looked_up(const void *dataset, const uint64_t *position, const void *answer)
{
    const struct private_dataset *theirs = dataset;
    const struct private_lookup *found = answer;
    if (!current_call.release || found->layout != theirs->shared + CHUNK_LAYOUT_AT)
        return;
    KEEP_ERRNO;
    for (const struct dataset *ours = current_call.datasets; ours < current_call.datasets + current_call.count;
         ours++) {
        if (ours->file && ours->chunked && ours->address == theirs->address && process_lock()) {
            const struct binding *binding = bind(theirs->shared, ours);
            if (binding && !ours->filtered && found->block.address >= 0)
                expect_rewrite(binding, &found->block, position);
            process_unlock();
        }
    }
}

/* Every rank allocates each chunk of a collective file, but any of them may write it, and in any number of parts. */
static void journal_parallel_chunk(const struct private_block *room, const uint64_t *position)
{
    const struct dataset *dataset = current_call.datasets;
    struct number_list numbers;
    if (current_call.release && dataset_is_described_here(dataset))
        journal_data_placed(dataset->handle, (int64_t)dataset->address, room->address, room->length, 0,
                            format_numbers(&numbers, position, dataset->rank));
}

void chunk_allocated(const void *function, const void *index, bool had_place, const void *block,
                     const uint64_t *position)
{
    const struct hdf5_copy *copy = copy_with(function);
    expected.handle = 0;
    KEEP_ERRNO;
    if (current_call.count == 1 && current_call.datasets->file && current_call.datasets->file->target.collective) {
        journal_parallel_chunk(block, position);
        return;
    }
    /* New chunks of a resize are skipped: a dataset with early allocation writes only the fill value to them. */
    if (!copy || !copy->release || (current_call.resizing && !had_place) || !process_lock())
        return;
    uintptr_t shared = ((const struct private_index *)index)->layout - copy->release->layout_at;
    const struct binding *binding = binding_slot(shared, shared);
    if (binding && binding->epoch == process.epoch) {
        const struct private_block *room = block;
        expect(&binding->dataset, offset_of(&binding->dataset, room), room->length, position);
        /* H5Dwrite_chunk writes the chunk first and stores its mask afterwards, so the job's own mask is used. */
        expected.mask = !binding->dataset.filtered ? 0 : current_call.mask ? *current_call.mask : room->mask;
    }
    process_unlock();
}

void chunk_cache_destroyed(const void *function, const void *dataset)
{
    const struct hdf5_copy *copy = copy_with(function);
    KEEP_ERRNO;
    if (!copy || !copy->release || !process_lock())
        return;
    uintptr_t shared = ((const struct private_dataset *)dataset)->shared;
    struct binding *binding = binding_slot(shared, shared);
    if (binding)
        *binding = (struct binding){0};
    process_unlock();
}

/* A chunk that is too large for HDF5's cache is written in parts, during the job's call. */
static bool is_expected(int handle, int64_t offset, int64_t length)
{
    return expected.handle == handle && offset >= expected.offset &&
           offset + length <= expected.offset + expected.length && (length == expected.length || current_call.release);
}

/* Journals which dataset, and if possible which chunk, a write is for. */
static void attribute_write(struct file *file, int handle, int64_t offset, const void *bytes, size_t byte_count)
{
    (void)bytes;
    if (!file->target.calls_visible)
        return;
    int64_t length = (int64_t)byte_count;
    if (any_rewrites && process_lock()) {
        struct rewrite *rewrite = rewrite_at(handle, offset, false);
        if (rewrite && rewrite->length == length)
            expect(&rewrite->binding->dataset, offset, length, rewrite->position);
        if (rewrite)
            rewrite->binding = NULL;
        process_unlock();
    }
    if (is_expected(handle, offset, length)) {
        struct number_list position;
        journal_write_attributed(handle, (int64_t)expected.dataset, offset, (int32_t)expected.mask,
                                 format_numbers(&position, expected.position, expected.rank));
        expected.handle = length == expected.length ? 0 : handle;
    } else if (current_call.copying) {
        journal_write_attributed(handle, ANY_COPY, offset, 0, "");
    } else if (current_call.count == 1 && current_call.datasets->file && current_call.datasets->handle == handle &&
               !current_call.creating && !(current_call.resizing && file->target.collective)) {
        journal_write_attributed(handle, (int64_t)current_call.datasets->address, offset, 0, "");
    }
}

static bool start(char *const *arguments)
{
    (void)arguments;
    enabled = strcmp(process_setting("CHUNKWATCH_PLACING"), "off") != 0;
    return true;
}

const struct module chunk_locations_module = {.start = start, .before_write_entry = attribute_write};
