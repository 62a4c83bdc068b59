#include "guard.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statfs.h>

#include "call_stack.h"
#include "common/sys.h"
#include "common/text.h"
#include "core/library_calls.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/targets.h"
#include "hdf5/unflushed_bytes.h"
#include "hdf5_queries.h"

#define NO_OBSTACLE OBSTACLE_UNKNOWN
#define MIN_WAIT_NANOS (100 * MILLISECOND)
#define MAX_ROW_WAIT_NANOS (10 * SECOND)
#define MAX_MILLIS (INT64_MAX / MILLISECOND)

/* How often a flush that is due may find no safe moment before that is reported. */
enum { MAX_UNEVEN_LENGTHS = 4, MAX_NESTED_WRITES = 8 };

/* The free space that a flush needs: some for metadata and whole chunks, plus the job's bytes that caches can hold. */
enum { SPARE_BYTES = 16 << 20, MAX_CACHED_BYTES = 256 << 20 };

struct since_flush {
    atomic_bool written, freed;
    _Atomic uint64_t extended;    /* a bit for each dataset that has grown since it was last written */
    _Atomic uint64_t waiting_at;  /* the dataset whose write first found unwritten rows */
    _Atomic int64_t waiting_from; /* the time of that write */
    _Atomic uint64_t longest;     /* the most records that a NetCDF variable was seen to have */
    atomic_int uneven_lengths, nested_writes;
};

/* What the guard knows of each target, by file_index. */
static struct guard {
    atomic_uint epoch;  /* the process epoch in which the file was opened under the guard, or 0 */
    _Atomic int64_t id; /* HDF5's id for the file */
    atomic_bool holds_data;
    atomic_bool made_last_flush;     /* the last flush of the whole file was the guard's */
    _Atomic int64_t flushed_at; /* the time of the guard's last flush, or 0 */
    /* Each an enum obstacle, or 0. */
    atomic_int permanent_obstacle, obstacle_until_swmr;
    atomic_int reported[2]; /* outside SWMR mode, and in it */
    struct since_flush since_flush;
} guards[MAX_OPEN_FILES];

/* In nanoseconds, or 0 for none. The deadline is a wall-clock time. */
static int64_t interval, deadline;

static struct guard *guard_of(const struct file *file)
{
    return &guards[file_index(file)];
}

static int64_t nanos_in(const char *variable)
{
    const char *text = secure_getenv(variable);
    char *end;
    long long millis = text ? strtoll(text, &end, 10) : 0;
    return millis > 0 && millis < MAX_MILLIS && !*end ? millis * MILLISECOND : 0;
}

static bool start(char *const *arguments)
{
    (void)arguments;
    interval = nanos_in("CHUNKWATCH_GUARD_MILLIS");
    deadline = nanos_in("CHUNKWATCH_DEADLINE_MILLIS");
    return interval != 0;
}

static void reset(struct file *file)
{
    *guard_of(file) = (struct guard){0};
}

/* Near the deadline, the interval shrinks to a quarter of the time left. After the deadline it grows again. */
static bool is_due(const struct guard *guard)
{
    int64_t wait = deadline ? llabs(deadline - clock_nanos(CLOCK_REALTIME)) / 4 : interval;
    wait = wait < MIN_WAIT_NANOS ? MIN_WAIT_NANOS : wait;
    return !guard->flushed_at || guard->since_flush.freed ||
           monotonic_nanos() - guard->flushed_at >= (wait < interval ? wait : interval);
}

static enum obstacle obstacle_of(const struct file *file)
{
    const struct guard *guard = guard_of(file);
    return guard->permanent_obstacle ? guard->permanent_obstacle
           : file->target.swmr       ? NO_OBSTACLE
                                     : guard->obstacle_until_swmr;
}

/* SWMR mode lifts most obstacles: it reuses no chunk's space, and writes all metadata but heaps in a safe order. */
static void set_obstacle(struct file *file, enum obstacle obstacle)
{
    bool is_permanent = obstacle == OBSTACLE_VIRTUAL || (obstacle == OBSTACLE_VARIABLE_LENGTH && file->target.swmr);
    atomic_int *slot = is_permanent ? &guard_of(file)->permanent_obstacle : &guard_of(file)->obstacle_until_swmr;
    atomic_compare_exchange_strong(slot, &(int){NO_OBSTACLE}, obstacle);
}

/* Entering SWMR mode resolves the alert, so the same obstacle is reported again afterwards. */
static bool was_reported(const struct file *file, enum obstacle obstacle)
{
    return guard_of(file)->reported[file->target.swmr] == (int)obstacle;
}

static void report_obstacle(struct file *file, enum obstacle obstacle, const char *dataset)
{
    int handle = was_reported(file, obstacle) ? 0 : target_handle(file);
    if (handle && journal_guard_skipped(handle, obstacle, dataset))
        guard_of(file)->reported[file->target.swmr] = obstacle;
}

/* NULL if the file is not guarded. That includes one that a forked child has inherited with its parent's caches. */
static struct file *guarded_file_of(const void *caller, hid_t id, uint64_t *address)
{
    struct file *file = hdf5_file_of(caller, id, address);
    return file && guard_of(file)->epoch == process.epoch && !file->target.removed ? file : NULL;
}

static bool is_nested(const void *caller)
{
    return call_in_progress() || stack_is_in_callback(hdf5_function(caller, "H5Fflush"));
}

/*
 * Blocks a scheduler's first signals, so that they do not end the job in mid-flush. Another thread may still get
 * one.
 */
static sigset_t block_signals(void)
{
    static const int held[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(held); i++)
        sigaddset(&signals, held[i]);
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    return before;
}

/*
 * A flush must not run out of space: HDF5 never indexes a chunk whose first write failed, and the job would not be
 * told.
 */
static bool has_room(const struct file *file)
{
    int64_t unflushed = file->unflushed_bytes;
    uint64_t needed = SPARE_BYTES + (uint64_t)(unflushed < MAX_CACHED_BYTES ? unflushed : MAX_CACHED_BYTES);
    struct stat status;
    struct statfs space;
    struct rlimit limit;
    return sys_fstat(file->fd, &status) && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           (uint64_t)status.st_size + needed <= limit.rlim_cur && fstatfs(file->fd, &space) == 0 &&
           (space.f_blocks == 0 || space.f_bavail * (uint64_t)space.f_bsize >= needed);
}

static void flush(const void *caller, struct file *file, hid_t object)
{
    struct guard *guard = guard_of(file);
    if (!has_room(file)) {
        report_obstacle(file, OBSTACLE_NO_ROOM, "");
        return;
    }
    sigset_t signals = block_signals();
    struct call call = call_enter("H5Fflush");
    guard->since_flush = (struct since_flush){0};
    if (CALL_HDF5(herr_t, H5Fflush, (hid_t, int), object, H5F_SCOPE_LOCAL) >= 0) {
        guard->made_last_flush = true;
        unflushed_clear_file(file);
    } else {
        guard->permanent_obstacle = OBSTACLE_FAILED;
        report_obstacle(file, OBSTACLE_FAILED, "");
    }
    guard->flushed_at = monotonic_nanos();
    call_leave(call);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
}

void guard_opened(const void *caller, struct file *file, hid_t id, bool created)
{
    if (!interval || !file->target.calls_visible)
        return;
    HIDE_HDF5_ERRORS(caller);
    struct guard *guard = guard_of(file);
    if (created || !guard->epoch) {
        guard->epoch = process.epoch;
        guard->id = id;
    }
    if (file->target.collective)
        guard->permanent_obstacle = OBSTACLE_PARALLEL;
    else if (!query_has_default_driver(caller, id))
        guard->permanent_obstacle = OBSTACLE_DRIVER;
    else if (!created)
        set_obstacle(file, OBSTACLE_UPDATED);
}

/* A filter is an obstacle from the dataset's creation on, as chunks may be allocated before any write. */
void guard_created(const void *caller, hid_t dataset)
{
    if (!interval)
        return;
    HIDE_HDF5_ERRORS(caller);
    uint64_t address;
    struct file *file = guarded_file_of(caller, dataset, &address);
    if (file && !obstacle_of(file) && query_dataset_traits(caller, dataset).filtered)
        set_obstacle(file, OBSTACLE_FILTERED);
}

void guard_copied_into(const void *caller, hid_t location)
{
    if (!interval)
        return;
    HIDE_HDF5_ERRORS(caller);
    uint64_t address;
    struct file *file = guarded_file_of(caller, location, &address);
    if (file) {
        guard_of(file)->holds_data = true;
        set_obstacle(file, OBSTACLE_COPIED);
    }
}

void guard_job_flushed(struct file *file, bool whole)
{
    if (!interval || !file)
        return;
    if (whole)
        guard_of(file)->made_last_flush = false;
    if (guard_of(file)->holds_data)
        set_obstacle(file, OBSTACLE_SELF_FLUSHED);
}

static uint64_t bit_of(uint64_t address)
{
    return UINT64_C(1) << hash_bytes(&address, sizeof address) % 64;
}

bool guard_resizing(const void *caller, hid_t dataset, const uint64_t *extent)
{
    if (!interval || !extent)
        return false;
    HIDE_HDF5_ERRORS(caller);
    uint64_t address;
    struct file *file = guarded_file_of(caller, dataset, &address);
    bool matters = file && (guard_of(file)->made_last_flush || !obstacle_of(file));
    enum change change = matters ? query_resize(caller, dataset, extent) : STAYS;
    if (change == GROWS)
        guard_of(file)->since_flush.extended |= bit_of(address);
    return change == SHRINKS;
}

/* The obstacle that this dataset presents, if any. The answer for an id cannot change, so "none" is cached. */
static enum obstacle dataset_obstacle(const void *caller, const struct file *file, hid_t dataset)
{
    static _Atomic uint64_t clean[509];
    uint64_t key[] = {file->serial, (uint64_t)dataset, file->target.swmr}, hash = hash_bytes(key, sizeof key);
    if (clean[hash % COUNT(clean)] == hash)
        return NO_OBSTACLE;
    HIDE_HDF5_ERRORS(caller);
    struct traits traits = query_dataset_traits(caller, dataset);
    if (traits.virtual)
        return OBSTACLE_VIRTUAL;
    if (traits.filtered && !file->target.swmr)
        return OBSTACLE_FILTERED;
    if (traits.variable_length)
        return OBSTACLE_VARIABLE_LENGTH;
    clean[hash % COUNT(clean)] = hash;
    return NO_OBSTACLE;
}

static void note_write(const void *caller, hid_t dataset)
{
    uint64_t address;
    struct file *file = guarded_file_of(caller, dataset, &address);
    if (!file)
        return;
    struct guard *guard = guard_of(file);
    guard->holds_data = guard->since_flush.written = true;
    guard->since_flush.extended &= ~bit_of(address);
    if (obstacle_of(file) && was_reported(file, obstacle_of(file)))
        return;
    enum obstacle own = guard->permanent_obstacle ? NO_OBSTACLE : dataset_obstacle(caller, file, dataset);
    if (own)
        set_obstacle(file, own);
    enum obstacle obstacle = obstacle_of(file);
    if (!obstacle || was_reported(file, obstacle))
        return;
    HIDE_HDF5_ERRORS(caller);
    char *name BORROWED = own == obstacle ? path_borrow() : NULL;
    bool named = name && CALL_HDF5(ssize_t, H5Iget_name, (hid_t, char *, size_t), dataset, name, PATH_MAX) > 0;
    report_obstacle(file, obstacle, named ? name : "");
}

/*
 * Whether to wait for rows that a dataset has been extended by, which read as the fill value until they are
 * written. Some jobs always extend ahead, so the wait ends when the job returns to the dataset at which it began.
 */
static bool awaits_rows(struct since_flush *since, uint64_t address)
{
    if (!since->extended)
        return false;
    if (since->waiting_from)
        return address != since->waiting_at && monotonic_nanos() - since->waiting_from < MAX_ROW_WAIT_NANOS;
    since->waiting_at = address;
    since->waiting_from = monotonic_nanos();
    return true;
}

/* Whether to wait until all record variables are equally long, as NetCDF-4 pads the shorter ones with fill values. */
static bool awaits_variables(const void *caller, struct file *file, hid_t dataset)
{
    struct guard *guard = guard_of(file);
    struct records records = query_netcdf_records(caller, guard->id, dataset);
    if (!records.even && records.length > guard->since_flush.longest) {
        guard->since_flush.longest = records.length;
        if (++guard->since_flush.uneven_lengths == MAX_UNEVEN_LENGTHS) {
            guard->permanent_obstacle = OBSTACLE_UNEVEN_RECORDS;
            report_obstacle(file, OBSTACLE_UNEVEN_RECORDS, "");
        }
    }
    return !records.even;
}

static void flush_if_due(const void *caller, hid_t dataset)
{
    uint64_t address;
    struct file *file = guarded_file_of(caller, dataset, &address);
    if (!file || obstacle_of(file) || !is_due(guard_of(file)))
        return;
    struct since_flush *since = &guard_of(file)->since_flush;
    HIDE_HDF5_ERRORS(caller);
    if (is_nested(caller)) {
        if (++since->nested_writes == MAX_NESTED_WRITES)
            report_obstacle(file, OBSTACLE_NESTED, "");
    } else if (since->freed || (!awaits_rows(since, address) && !awaits_variables(caller, file, dataset))) {
        flush(caller, file, dataset);
    }
}

void guard_wrote(const void *caller, size_t count, const hid_t *datasets)
{
    if (!interval)
        return;
    KEEP_ERRNO;
    for (size_t i = 0; i < count; i++)
        note_write(caller, datasets[i]);
    for (size_t i = 0; i < count; i++)
        flush_if_due(caller, datasets[i]);
}

/* The object's file if the guard made its last full flush, which then points to the space that the job is freeing. */
static struct file *file_last_flushed_by_guard(const void *caller, hid_t object)
{
    uint64_t address;
    struct file *file = guarded_file_of(caller, object, &address);
    return file && guard_of(file)->made_last_flush && obstacle_of(file) != OBSTACLE_FAILED ? file : NULL;
}

/* Flushes to empty the chunk cache, so that the flush after the call writes no chunk into the freed space. */
void guard_will_free(const void *caller, hid_t object)
{
    if (!interval)
        return;
    HIDE_HDF5_ERRORS(caller);
    struct file *file = file_last_flushed_by_guard(caller, object);
    if (file && !obstacle_of(file) && guard_of(file)->since_flush.written && !is_nested(caller))
        flush(caller, file, object);
}

/*
 * Flushes so that the file on disk stops pointing to the freed space before other data goes there. If an obstacle
 * forbids flushing the whole file, flushes only the object that held the pointer.
 */
void guard_freed(const void *caller, hid_t location, const char *path, size_t path_bytes)
{
    if (!interval)
        return;
    HIDE_HDF5_ERRORS(caller);
    struct file *file = file_last_flushed_by_guard(caller, location);
    if (!file)
        return;
    guard_of(file)->since_flush.freed = true;
    if (is_nested(caller))
        return;
    if (!obstacle_of(file)) {
        flush(caller, file, location);
    } else if (path) {
        char *name = path_bytes ? strndup(path, path_bytes) : NULL;
        hid_t group =
            CALL_HDF5(hid_t, H5Gopen2, (hid_t, const char *, hid_t), location, name ? name : ".", H5P_DEFAULT);
        CALL_HDF5(herr_t, H5Oflush, (hid_t), group);
        CALL_HDF5(herr_t, H5Gclose, (hid_t), group);
        free(name);
    } else if (dataset_obstacle(caller, file, location) == NO_OBSTACLE) {
        CALL_HDF5(herr_t, H5Dflush, (hid_t), location);
    }
}

/* Reports why a target is not guarded if the calls of its library are not visible. */
static void report_hidden_writer(struct file *file)
{
    const struct target *target = &file->target;
    if (target->calls_visible || target->copied)
        return;
    /* Writes inside an H5F call do not count: H5Fcreate writes a superblock before its hook learns of the file. */
    const char *call = call_in_progress();
    if (target->signature.format == FORMAT_NETCDF3)
        report_obstacle(file, OBSTACLE_NETCDF3, "");
    else if (target->signature.format != FORMAT_HDF5 || (call && starts_with(call, "H5F")))
        return;
    else if (target->collective || target->library)
        report_obstacle(file, target->collective ? OBSTACLE_PARALLEL : OBSTACLE_HIDDEN, "");
}

const struct module guard_module = {.start = start, .target_added = reset, .after_write_entry = report_hidden_writer};
