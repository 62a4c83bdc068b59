#include "hdf5_guard.h"

#include "common/sys.h"
#include "common/text.h"
#include "core/library_calls.h"
#include "core/paths.h"
#include "hdf5_flushes.h"
#include "hdf5_queries.h"
#include "log_files.h"
#include "log_writer.h"
#include "overwrites.h"
#include "pause_watcher.h"
#include "reports.h"
#include "termination.h"

static bool is_on;

static bool start(char *const *arguments)
{
    (void)arguments;
    return is_on = overwrites_are_followed() && hdf5_flushes_start();
}

static void reset(struct file *file)
{
    struct hdf5_file *state = hdf5_state_of(file);
    state->was_opened = state->uses_heap = false;
    state->nested_attempts = 0;
}

void hdf5_guard_opened(const void *caller, struct file *file, hid_t id, bool created)
{
    if (!is_on)
        return;
    struct hdf5_file *state = hdf5_state_of(file);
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
    guarded_open(&state->guarded, &hdf5_driver, hdf5_library_of(caller), query_is_thread_safe(caller), created);
    termination_arm();
    /* From its first commit on, a new file opens whenever its writer dies. */
    if (created)
        hdf5_flush_and_commit(caller, file, &(struct attempt){COMMIT, true, 0});
    else if (!hdf5_needs_log(file) || !log_is_kept(file))
        hdf5_commit_flushed(file, log_write_count());
}

static struct hdf5_file *guarded_or_null(struct file *file)
{
    if (file && overwrites_are_unlogged(file) && hdf5_needs_log(file))
        guarded_close(&hdf5_state_of(file)->guarded);
    return file && hdf5_state_of(file)->guarded.is_open ? hdf5_state_of(file) : NULL;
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
        hdf5_leave_alone(file, OBSTACLE_VIRTUAL, named ? name : "");
    } else if (file->target.swmr && query_uses_heap(caller, dataset)) {
        hdf5_state_of(file)->uses_heap = true;
    }
}

bool hdf5_guard_will_change(const void *caller, size_t count, const hid_t *datasets, bool resizes)
{
    if (!is_on || !count || !datasets)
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
    struct hdf5_file *state = is_on ? guarded_or_null(hdf5_file_of(caller, object, &address)) : NULL;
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
    struct hdf5_file *state = is_on ? guarded_or_null(file) : NULL;
    if (state && hdf5_commit_flushed(file, write_count))
        guarded_job_committed(&state->guarded);
    termination_die_if_finished();
}

static void released(struct file *file)
{
    if (file->kind == FILE_TARGET && hdf5_state_of(file)->was_opened) {
        guarded_close(&hdf5_state_of(file)->guarded);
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
