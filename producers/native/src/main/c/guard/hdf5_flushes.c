#include "hdf5_flushes.h"

#include <sys/resource.h>
#include <sys/statfs.h>

#include "call_stack.h"
#include "common/sys.h"
#include "core/library_calls.h"
#include "core/targets.h"
#include "hdf5/unflushed_bytes.h"
#include "hdf5_queries.h"
#include "log_writer.h"
#include "overwrites.h"
#include "reports.h"

/* How often a commit that is due may find the job inside a callback before that is reported. */
enum { MAX_NESTED_ATTEMPTS = 8 };

/* The free space that a flush needs: some for metadata and whole chunks, plus the job's bytes that caches can hold. */
enum { SPARE_BYTES = 16 << 20, MAX_CACHED_BYTES = 256 << 20 };

/* By file_index. Mapped only under the guard. */
static struct hdf5_file *files;

bool hdf5_flushes_start(void)
{
    return (files = sys_map(-1, MAX_OPEN_FILES * sizeof *files)) != NULL;
}

struct hdf5_file *hdf5_state_of(const struct file *file)
{
    return &files[file_index(file)];
}

void hdf5_leave_alone(struct file *file, enum obstacle obstacle, const char *dataset)
{
    guarded_close(&hdf5_state_of(file)->guarded);
    overwrites_lose_sight(file);
    report_obstacle(file, obstacle, dataset);
}

/* SWMR mode reuses no chunk's space, and writes all metadata in a safe order, except the heap of strings. */
bool hdf5_needs_log(const struct file *file)
{
    return !file->target.swmr || hdf5_state_of(file)->uses_heap;
}

bool hdf5_commit_flushed(struct file *file, uint64_t write_count)
{
    if (hdf5_needs_log(file))
        return overwrites_start_log(file) && overwrites_commit(file, write_count);
    overwrites_stop_log(file);
    guarded_set_leaves_dead_copies(&hdf5_state_of(file)->guarded);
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
    struct hdf5_file *state = hdf5_state_of(file);
    if (attempt->is_in_job_call && (call_in_progress() || stack_is_in_callback(hdf5_function(caller, "H5Fflush")))) {
        if (++state->nested_attempts == MAX_NESTED_ATTEMPTS)
            report_obstacle(file, OBSTACLE_NESTED, "");
        return false;
    }
    if (attempt->need == COMMIT_IF_EVEN && !query_records_are_even(caller, state->id, object))
        return false;
    if (hdf5_needs_log(file) && !overwrites_start_log(file)) {
        guarded_close(&state->guarded);
        return false;
    }
    bool fits = has_room(file);
    if (!fits)
        report_obstacle(file, OBSTACLE_NO_ROOM, "");
    return fits;
}

bool hdf5_flush_and_commit(const void *caller, struct file *file, const struct attempt *attempt)
{
    struct hdf5_file *state = hdf5_state_of(file);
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
        hdf5_leave_alone(file, OBSTACLE_FAILED, "");
    if (!flushed || !attempt_is_current(&state->guarded, attempt))
        return false;
    state->nested_attempts = 0;
    unflushed_clear_file(file);
    return hdf5_commit_flushed(file, write_count);
}

/* Holds a reference, since the job may close the file while another thread is in here. */
static bool commit(struct guarded *guarded, const struct attempt *attempt)
{
    struct hdf5_file *state = (struct hdf5_file *)guarded;
    struct file *file = state->file;
    if (!file_retain(file))
        return false;
    bool committed =
        guarded->is_open && !file->target.removed && hdf5_flush_and_commit(state->caller, file, attempt);
    release_file(file, CLOSE_EXPLICIT);
    return committed;
}

const struct driver hdf5_driver = {commit};
