#include "hdf5_guard.h"

#include <sys/resource.h>
#include <sys/statfs.h>

#include "call_stack.h"
#include "commits.h"
#include "common/sys.h"
#include "common/text.h"
#include "core/library_calls.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/targets.h"
#include "hdf5/unflushed_bytes.h"
#include "hdf5_queries.h"
#include "log_files.h"
#include "log_writer.h"
#include "overwrites.h"
#include "pause_watcher.h"
#include "reports.h"
#include "termination.h"

/* How often a commit that is due may find the job inside a callback before that is reported. */
enum { MAX_NESTED_ATTEMPTS = 8 };

/* The free space that a flush needs: some for metadata and whole chunks, plus the job's bytes that caches can hold. */
enum { SPARE_BYTES = 16 << 20, MAX_CACHED_BYTES = 256 << 20 };

/* By file_index. Mapped only under the guard. */
static struct hdf5_file {
    struct guarded guarded;
    _Atomic(struct file *) file;
    _Atomic(const void *) caller;
    /* A job may drop the file's id and go on with a dataset's, so either may be invalid. */
    _Atomic hid_t id, last_dataset;
    /* h5py writes a new dataset before it gives it a name, and a commit in between would not hold it. */
    _Atomic hid_t unnamed;
    atomic_bool unnamed_is_written;
    atomic_bool was_opened, uses_heap;
    atomic_int nested_attempts;
} *files;

static struct hdf5_file *state_of(const struct file *file)
{
    return &files[file_index(file)];
}

static bool start(char *const *arguments)
{
    (void)arguments;
    return overwrites_are_followed() && (files = sys_map(-1, MAX_OPEN_FILES * sizeof *files));
}

static void reset(struct file *file)
{
    struct hdf5_file *state = state_of(file);
    state->was_opened = state->uses_heap = false;
    state->nested_attempts = 0;
}

static void leave_alone(struct file *file, enum obstacle obstacle, const char *dataset)
{
    guarded_close(&state_of(file)->guarded);
    overwrites_lose_sight(file);
    report_obstacle(file, obstacle, dataset);
}

/* SWMR mode reuses no chunk's space, and writes all metadata in a safe order, except the heap of strings. */
static bool needs_log(const struct file *file)
{
    return !file->target.swmr || state_of(file)->uses_heap;
}

/* Call when a flush of the whole file has ended. Returns whether that is now the file's commit. */
static bool commit_flushed(struct file *file, uint64_t write_count)
{
    if (needs_log(file))
        return overwrites_start_log(file) && overwrites_commit(file, write_count);
    overwrites_stop_log(file);
    guarded_set_leaves_dead_copies(&state_of(file)->guarded);
    report_protection(file, PROTECTION_FLUSHES);
    return true;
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

static bool is_in(const void *caller, hid_t id, const struct file *file)
{
    uint64_t address;
    return CALL_HDF5(int, H5Iis_valid, (hid_t), id) > 0 && hdf5_file_of(caller, id, &address) == file;
}

static bool may_flush(const void *caller, struct file *file, hid_t object, const struct attempt *attempt)
{
    struct hdf5_file *state = state_of(file);
    if (attempt->is_in_job_call && (call_in_progress() || stack_is_in_callback(hdf5_function(caller, "H5Fflush")))) {
        if (++state->nested_attempts == MAX_NESTED_ATTEMPTS)
            report_obstacle(file, OBSTACLE_NESTED, "");
        return false;
    }
    if (attempt->need == COMMIT_IF_EVEN && !query_records_are_even(caller, state->id, object))
        return false;
    if (needs_log(file) && !overwrites_start_log(file)) {
        guarded_close(&state->guarded);
        return false;
    }
    bool fits = has_room(file);
    if (!fits)
        report_obstacle(file, OBSTACLE_NO_ROOM, "");
    return fits;
}

static bool flush_and_commit(const void *caller, struct file *file, const struct attempt *attempt)
{
    struct hdf5_file *state = state_of(file);
    HIDE_HDF5_ERRORS(caller);
    hid_t object = is_in(caller, state->id, file) ? state->id : state->last_dataset;
    if (!is_in(caller, object, file) || !may_flush(caller, file, object, attempt))
        return false;
    uint64_t write_count = log_write_count();
    struct call call = call_enter("H5Fflush");
    bool flushed = CALL_HDF5(herr_t, H5Fflush, (hid_t, int), object, H5F_SCOPE_LOCAL) >= 0;
    call_leave(call);
    /* Another thread may have closed the object just before. */
    if (!flushed && is_in(caller, object, file))
        leave_alone(file, OBSTACLE_FAILED, "");
    if (!flushed || !attempt_is_current(&state->guarded, attempt))
        return false;
    state->nested_attempts = 0;
    unflushed_clear_file(file);
    return commit_flushed(file, write_count);
}

/* Holds a reference, since the job may close the file while another thread is in here. */
static bool commit(struct guarded *guarded, const struct attempt *attempt)
{
    struct hdf5_file *state = (struct hdf5_file *)guarded;
    struct file *file = state->file;
    if (!file_retain(file))
        return false;
    bool committed = guarded->is_open && !file->target.removed && flush_and_commit(state->caller, file, attempt);
    release_file(file, CLOSE_EXPLICIT);
    return committed;
}

void hdf5_guard_opened(const void *caller, struct file *file, hid_t id, bool created)
{
    static const struct driver driver = {commit};
    if (!files)
        return;
    struct hdf5_file *state = state_of(file);
    if (atomic_exchange(&state->was_opened, true))
        return;
    if (!file->target.calls_visible) {
        overwrites_lose_sight(file);
        return;
    }
    HIDE_HDF5_ERRORS(caller);
    if (file->target.collective || !query_has_default_driver(caller, id)) {
        overwrites_stop_log(file);
        report_protection(file, PROTECTION_NONE);
        report_obstacle(file, file->target.collective ? OBSTACLE_PARALLEL : OBSTACLE_DRIVER, "");
        return;
    }
    state->file = file;
    state->caller = caller;
    state->id = id;
    state->last_dataset = state->unnamed = -1;
    guarded_open(&state->guarded, &driver, hdf5_library_of(caller), query_is_thread_safe(caller), created);
    termination_arm();
    /* From its first commit on, a new file opens whenever its writer dies. */
    if (created)
        flush_and_commit(caller, file, &(struct attempt){COMMIT, true, 0});
    else if (!needs_log(file) || !log_is_kept(file))
        commit_flushed(file, log_write_count());
}

static struct hdf5_file *guarded_or_null(struct file *file)
{
    if (file && overwrites_are_unlogged(file) && needs_log(file))
        guarded_close(&state_of(file)->guarded);
    return file && state_of(file)->guarded.is_open ? state_of(file) : NULL;
}

/* Finds out what a dataset means for its file. The answer for an id cannot change, so it is asked once. */
static void examine(const void *caller, struct file *file, hid_t dataset)
{
    static _Atomic uint64_t examined[509];
    uint64_t key[] = {file->serial, (uint64_t)dataset, file->target.swmr}, hash = hash_bytes(key, sizeof key);
    if (atomic_exchange(&examined[hash % COUNT(examined)], hash) == hash)
        return;
    HIDE_HDF5_ERRORS(caller);
    if (query_is_virtual(caller, dataset)) {
        char *name BORROWED = path_borrow();
        bool named = name && CALL_HDF5(ssize_t, H5Iget_name, (hid_t, char *, size_t), dataset, name, PATH_MAX) > 0;
        leave_alone(file, OBSTACLE_VIRTUAL, named ? name : "");
    } else if (file->target.swmr && query_uses_heap(caller, dataset)) {
        state_of(file)->uses_heap = true;
    }
}

bool hdf5_guard_will_change(const void *caller, size_t count, const hid_t *datasets, bool resizes)
{
    if (!files || !count || !datasets)
        return false;
    KEEP_ERRNO;
    uint64_t address;
    struct hdf5_file *state = guarded_or_null(hdf5_serial_dataset(caller, datasets[0], &address));
    if (state) {
        state->last_dataset = datasets[0];
        guarded_call_began(&state->guarded, address, resizes);
        termination_die_if_finished();
    }
    return state != NULL;
}

static void wrote(struct hdf5_file *state, uint64_t address)
{
    termination_arm();
    guarded_wrote(&state->guarded, address, state->guarded.is_thread_safe && pause_watcher_works());
    if (state->guarded.is_thread_safe && state->guarded.is_unfinished)
        pause_watcher_start();
}

void hdf5_guard_wrote(const void *caller, bool followed, size_t count, const hid_t *datasets)
{
    if (!followed)
        return;
    KEEP_ERRNO;
    for (size_t i = 0; i < count; i++) {
        uint64_t address;
        struct hdf5_file *state = guarded_or_null(hdf5_file_of(caller, datasets[i], &address));
        if (!state)
            continue;
        examine(caller, state->file, datasets[i]);
        if (datasets[i] == state->unnamed)
            state->unnamed_is_written = true;
        else
            wrote(state, address);
    }
    guarded_call_ended();
    termination_die_if_finished();
}

void hdf5_guard_resized(const void *caller, bool followed, hid_t dataset, const uint64_t *extent)
{
    if (!followed)
        return;
    KEEP_ERRNO;
    uint64_t address;
    struct hdf5_file *state = extent ? guarded_or_null(hdf5_file_of(caller, dataset, &address)) : NULL;
    if (state)
        guarded_resized(&state->guarded, address, extent[0]);
    guarded_call_ended();
}

static struct hdf5_file *changed(const void *caller, hid_t object, bool is_new_dataset)
{
    uint64_t address;
    struct hdf5_file *state = files ? guarded_or_null(hdf5_file_of(caller, object, &address)) : NULL;
    if (state)
        guarded_changed(&state->guarded, is_new_dataset);
    if (state && state->guarded.is_thread_safe)
        pause_watcher_start();
    return state;
}

void hdf5_guard_changed(const void *caller, hid_t object)
{
    KEEP_ERRNO;
    changed(caller, object, false);
}

void hdf5_guard_wrote_attribute(const void *caller, hid_t attribute)
{
    KEEP_ERRNO;
    struct hdf5_file *state = changed(caller, attribute, false);
    if (state)
        guarded_commit_if_due(&state->guarded);
}

void hdf5_guard_created(const void *caller, hid_t dataset, bool is_unnamed)
{
    KEEP_ERRNO;
    struct hdf5_file *state = changed(caller, dataset, true);
    if (state && is_unnamed) {
        state->unnamed = dataset;
        state->unnamed_is_written = false;
    }
}

void hdf5_guard_linked(const void *caller, hid_t object)
{
    KEEP_ERRNO;
    uint64_t address;
    struct hdf5_file *state = changed(caller, object, false);
    if (!state || !atomic_compare_exchange_strong(&state->unnamed, &(hid_t){object}, -1))
        return;
    if (state->unnamed_is_written && hdf5_file_of(caller, object, &address))
        wrote(state, address);
    termination_die_if_finished();
}

/* A copy counts as a new dataset and its one write. */
void hdf5_guard_copied_into(const void *caller, hid_t location)
{
    KEEP_ERRNO;
    struct hdf5_file *state = changed(caller, location, true);
    if (state)
        wrote(state, 0);
    termination_die_if_finished();
}

uint64_t hdf5_guard_will_flush(void)
{
    return log_write_count();
}

void hdf5_guard_job_flushed(struct file *file, uint64_t write_count)
{
    struct hdf5_file *state = files ? guarded_or_null(file) : NULL;
    if (state && commit_flushed(file, write_count))
        guarded_job_committed(&state->guarded);
    termination_die_if_finished();
}

static void released(struct file *file)
{
    if (file->kind == FILE_TARGET && state_of(file)->was_opened) {
        guarded_close(&state_of(file)->guarded);
        termination_die_if_finished();
    }
}

/* Reports why a file is not committed if the calls of its library are not visible. */
static void report_hidden_writer(struct file *file)
{
    const struct target *target = &file->target;
    /* Writes inside an H5F call do not count: H5Fcreate writes a superblock before its hook learns of the file. */
    const char *call = call_in_progress();
    if (!target->calls_visible && !target->copied && target->signature.format == FORMAT_HDF5 &&
        !(call && starts_with(call, "H5F")) && (target->collective || target->library) &&
        !overwrites_are_unlogged(file))
        report_obstacle(file, target->collective ? OBSTACLE_PARALLEL : OBSTACLE_HIDDEN, "");
}

static void forked(void)
{
    commits_forked();
    termination_forked();
}

static void exiting(int status, bool flushes_streams)
{
    (void)status, (void)flushes_streams;
    termination_die_if_pending();
}

const struct module hdf5_guard_module = {.start = start,
                                         .forked = forked,
                                         .exiting = exiting,
                                         .target_added = reset,
                                         .after_write_entry = report_hidden_writer,
                                         .file_released = released};
