#include "overwrites.h"

#include <string.h>

#include "common/sys.h"
#include "core/host_paths.h"
#include "core/library_calls.h"
#include "core/mounts.h"
#include "core/paths.h"
#include "coverage/coverage_log.h"
#include "log_files.h"
#include "log_writer.h"
#include "reports.h"
#include "rollback/restore.h"
#include "schedule.h"
#include "spare_descriptors.h"

/* A smaller log cannot be what stands between the job and its quota, and is worth more than its room. */
enum { MIN_SACRIFICED_LOG_BYTES = 256 << 10 };

static struct state {
    atomic_bool changed, was_empty;
    _Atomic int64_t last_offset, last_length; /* of the latest write */
    atomic_bool unlogged;
    atomic_bool write_failed; /* since the last commit */
} states[MAX_OPEN_FILES];

static bool is_on;

static struct state *state_of(const struct file *file)
{
    return &states[file_index(file)];
}

static bool start(char *const *arguments)
{
    (void)arguments;
    return is_on = schedule_configure() && logs_start() && log_writer_start();
}

static void reset(struct file *file)
{
    struct state *state = state_of(file);
    state->changed = state->was_empty = state->unlogged = state->write_failed = false;
    reports_reset(file);
}

bool overwrites_are_followed(void)
{
    return is_on;
}

bool overwrites_are_unlogged(const struct file *file)
{
    return state_of(file)->unlogged;
}

static void give_up(struct file *file, enum obstacle obstacle)
{
    state_of(file)->unlogged = true;
    log_delete(file);
    report_protection(file, PROTECTION_NONE);
    report_obstacle(file, obstacle, "");
}

static bool begin_log(struct file *file, enum log_origin origin)
{
    enum obstacle obstacle = log_begin(file, origin);
    if (obstacle)
        give_up(file, obstacle);
    return !obstacle;
}

bool overwrites_start_log(struct file *file)
{
    KEEP_ERRNO;
    enum log_origin origin = state_of(file)->was_empty ? OF_NEW_FILE : OF_UPDATE;
    return log_is_kept(file) || (!overwrites_are_unlogged(file) && begin_log(file, origin));
}

void overwrites_stop_log(struct file *file)
{
    KEEP_ERRNO;
    log_delete(file);
}

static bool commit(struct file *file, uint64_t write_count, enum protection protection)
{
    bool committed;
    if (!log_commit(file, write_count, &committed))
        give_up(file, OBSTACLE_NO_LOG);
    if (committed) {
        state_of(file)->write_failed = false;
        report_protection(file, protection);
    }
    return committed;
}

bool overwrites_commit(struct file *file, uint64_t write_count)
{
    KEEP_ERRNO;
    return log_is_kept(file) && commit(file, write_count, PROTECTION_ROLLBACK);
}

/* The file as HDF5 finds it is the first commit. A library that no hook sees is known by its first write. */
static void start_log_of_update(struct file *file, const struct iovec *first)
{
    const char *call = call_in_progress();
    bool is_seen = file->target.calls_visible || (call && strcmp(call, "H5Fopen") == 0);
    bool marks_as_open = first && first->iov_len <= MAX_LONE_SUPERBLOCK_BYTES &&
                         superblock_status(first->iov_base, first->iov_len) == STATUS_WRITING;
    struct stat status;
    if (file->target.signature.format != FORMAT_HDF5 || file->target.collective || file->opaque ||
        !(is_seen || marks_as_open || call) || !sys_fstat(file->fd, &status) || status.st_nlink == 0)
        return;
    state_of(file)->was_empty = signature_in_file(file->fd, status.st_size).format != FORMAT_HDF5;
    if (!state_of(file)->was_empty && (is_seen || marks_as_open) && !log_is_kept(file) &&
        !overwrites_are_unlogged(file) && begin_log(file, is_seen ? OF_UPDATE : OF_HIDDEN_UPDATE))
        commit(file, log_write_count(), is_seen ? PROTECTION_ROLLBACK : PROTECTION_ROLLBACK_ON_REQUEST);
}

static void before_write(struct file *file, int64_t offset, const struct iovec *parts, int count)
{
    if (!state_of(file)->changed && !atomic_exchange(&state_of(file)->changed, true) && parts)
        start_log_of_update(file, count == 1 ? parts : NULL);
    if (!log_is_kept(file))
        return;
    size_t length = 0;
    for (int i = 0; parts && i < count; i++)
        length += parts[i].iov_len;
    state_of(file)->last_offset = offset;
    state_of(file)->last_length = (int64_t)length;
    if (!parts || offset < 0 || !log_save(file, offset, count == 1 ? parts->iov_base : NULL, length))
        give_up(file, OBSTACLE_NO_LOG);
}

static void before_resize(struct file *file, int64_t length)
{
    if (length == 0 && !file->target.calls_visible)
        log_delete(file);
    if (!atomic_exchange(&state_of(file)->changed, true) && length > 0)
        start_log_of_update(file, NULL);
    if (log_is_kept(file) && length >= 0 && !log_save_cut(file, length))
        give_up(file, OBSTACLE_NO_LOG);
}

/* A library whose calls are not visible needs no log in SWMR mode either. */
static void after_write_entry(struct file *file)
{
    if (file->target.swmr && !file->target.calls_visible && !call_in_progress() && log_is_kept(file)) {
        log_delete(file);
        report_protection(file, PROTECTION_NONE);
    }
}

static bool delete_a_large_log(void)
{
    EACH_FILE(file, FILE_TARGET) {
        if (log_bytes(file) >= MIN_SACRIFICED_LOG_BYTES) {
            give_up(file, OBSTACLE_NO_LOG);
            return true;
        }
    }
    return false;
}

bool overwrites_write_failed(struct file *file)
{
    if (!is_on)
        return false;
    KEEP_ERRNO;
    if ((kept_errno == ENOSPC || kept_errno == EDQUOT) && delete_a_large_log())
        return true;
    if (!file || file->kind != FILE_TARGET || kept_errno == EINTR || !log_is_kept(file))
        return false;
    state_of(file)->write_failed = true;
    /* The log says that the range holds the new bytes. This second record says that nobody knows. */
    if (!log_save(file, state_of(file)->last_offset, NULL, (size_t)state_of(file)->last_length))
        give_up(file, OBSTACLE_NO_LOG);
    return false;
}

bool overwrites_open_failed(void)
{
    if (!is_on || errno != EMFILE)
        return false;
    KEEP_ERRNO;
    EACH_FILE(file, FILE_TARGET) {
        if (log_is_own(file) && spare_descriptor_counts(log_of(file)->fd)) {
            give_up(file, OBSTACLE_NO_LOG);
            return true;
        }
    }
    return false;
}

void overwrites_lose_sight(struct file *file)
{
    KEEP_ERRNO;
    log_keep_only_on_request(file);
    if (log_is_kept(file))
        report_protection(file, PROTECTION_ROLLBACK_ON_REQUEST);
}

/* If HDF5 closed the file after a failed write, the file may be sound or not, so the log stays for `salvage`. */
static void released(struct file *file)
{
    if (file->kind != FILE_TARGET || !log_is_kept(file))
        return;
    bool is_own = log_is_own(file), is_closed = is_own && file->target.library && file->target.status == 0;
    if ((is_own && file->target.removed) || (is_closed && !state_of(file)->write_failed))
        log_delete(file);
    else if (is_closed)
        log_keep_only_on_request(file);
    log_leave(file);
}

void overwrites_restore_before_open(const char *name)
{
    if (!is_on || !name)
        return;
    KEEP_ERRNO;
    char *path BORROWED = path_of_file(AT_FDCWD, name), *held BORROWED = NULL;
    struct restore_result restored = path ? restore_file(path) : (struct restore_result){.outcome = RESTORE_NO_LOG};
    const char *outside = restored.outcome == RESTORE_DONE ? host_path(path, &held) : NULL;
    if (!outside)
        return;
    journal_restored(is_shared(path), outside, restored.commit_millis, restored.displaced_bytes);
    coverage_log_restored(outside, restored.commit_millis, restored.length, restored.displaced_bytes);
}

/* A file that was deleted while open leaves no log behind. */
static void exiting(int status, bool flushes_streams)
{
    (void)status, (void)flushes_streams;
    EACH_FILE(file, FILE_TARGET) {
        if (file->target.removed && log_is_own(file))
            log_delete(file);
    }
}

const struct module overwrites_module = {.start = start,
                                         .forked = logs_forked,
                                         .exiting = exiting,
                                         .target_added = reset,
                                         .before_write = before_write,
                                         .before_resize = before_resize,
                                         .after_write_entry = after_write_entry,
                                         .hdf5_renamed = log_follow_rename,
                                         .file_released = released};
