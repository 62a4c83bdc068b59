#include "log_files.h"

#include <string.h>

#include "common/identity.h"
#include "common/text.h"
#include "core/host_paths.h"
#include "core/mounts.h"
#include "core/paths.h"
#include "core/process.h"
#include "coverage/coverage_log.h"
#include "rollback/restore.h"
#include "spare_descriptors.h"

struct lock logs_lock;

/* By file_index. Mapped only under the guard. */
static struct log *logs;
static struct identity identity;

bool logs_start(void)
{
    identity = *identity_read();
    return (logs = sys_map(-1, MAX_OPEN_FILES * sizeof *logs)) != NULL;
}

void logs_forked(void)
{
    lock_release(&logs_lock);
}

struct log *log_of(const struct file *file)
{
    return &logs[file_index(file)];
}

bool log_is_kept(const struct file *file)
{
    return log_of(file)->kept;
}

bool log_is_own(const struct file *file)
{
    return log_of(file)->kept && log_of(file)->epoch == process.epoch;
}

/* The job may have closed the descriptor and reused its number. */
static bool is_our_descriptor(const struct log *log, struct stat *status)
{
    return sys_fstat(log->fd, status) && status->st_ino == log->inode && status->st_dev == log->device;
}

bool log_is_intact(const struct log *log)
{
    struct stat status;
    return log->epoch == process.epoch && is_our_descriptor(log, &status) && status.st_nlink > 0 &&
           status.st_size >= log->header.end;
}

int64_t log_bytes(const struct file *file)
{
    struct stat status;
    return log_is_kept(file) && is_our_descriptor(log_of(file), &status) ? status.st_size : 0;
}

void log_leave(struct file *file)
{
    struct log *log = log_of(file);
    struct stat status;
    if (atomic_exchange(&log->kept, false) && is_our_descriptor(log, &status))
        spare_descriptor_close(log->fd);
}

/* Turns the path of a log into that of the displaced bytes, and deletes those. */
static void unlink_displaced(char *log_path)
{
    if (!ends_with(log_path, LOG_SUFFIX))
        return;
    size_t stem = strlen(log_path) - strlen(LOG_SUFFIX);
    struct text suffix = text_in(log_path + stem, PATH_MAX - stem);
    text_add(&suffix, DISPLACED_SUFFIX);
    if (!suffix.cut)
        syscall(SYS_unlinkat, AT_FDCWD, log_path, 0);
}

/* Borrowed, or NULL. Without its descriptor, the log is looked for beside the file. */
static char *path_of_log(const struct file *file, bool by_descriptor)
{
    if (by_descriptor)
        return path_of_descriptor(log_of(file)->fd);
    struct stat status;
    bool is_open = sys_fstat(file->fd, &status) && file_is(file, &status);
    char *beside BORROWED = is_open ? path_of_descriptor(file->fd) : NULL;
    char *path = beside ? path_borrow() : NULL;
    if (path && !log_path_of(beside, LOG_SUFFIX, path))
        path_return(&path);
    return path;
}

void log_delete(struct file *file)
{
    struct log *log = log_of(file);
    struct stat status;
    if (!log->kept)
        return;
    bool is_ours = is_our_descriptor(log, &status);
    char *path BORROWED = is_ours && status.st_nlink == 0 ? NULL : path_of_log(file, is_ours);
    if (path && syscall(SYS_unlinkat, AT_FDCWD, path, 0) == 0) {
        unlink_displaced(path);
        coverage_log_rollback_ended(log->id);
    } else if (is_ours) {
        /* `run` deletes an empty log. */
        syscall(SYS_ftruncate, log->fd, 0L);
    }
    log_leave(file);
}

bool log_delete_unless(struct file *file, bool succeeded)
{
    if (!succeeded)
        log_delete(file);
    return succeeded;
}

/* Tells `run` where the file is, so that it can restore it. */
static void announce(uint64_t id, const char *path)
{
    char *held BORROWED = NULL;
    const char *outside = host_path(path, &held);
    if (outside)
        coverage_log_rollback_begun(id, outside, is_shared(path));
}

/* An earlier log may be all that can recover the file, so it is replaced only if it is of no use. */
static int create_log(bool created, const char *path, const char *log_path, enum obstacle *obstacle)
{
    int fd = sys_open(AT_FDCWD, log_path, O_RDWR | O_CREAT | O_EXCL);
    if (fd >= 0 || errno != EEXIST)
        return fd;
    enum restore_outcome earlier = restore_check(path);
    if (earlier == RESTORE_IN_USE || (earlier != RESTORE_STALE && !created)) {
        *obstacle = OBSTACLE_UNRESTORED;
        return -1;
    }
    syscall(SYS_unlinkat, AT_FDCWD, log_path, 0);
    return sys_open(AT_FDCWD, log_path, O_RDWR | O_CREAT | O_EXCL);
}

enum obstacle log_begin(struct file *file, enum log_origin origin)
{
    struct log *log = log_of(file);
    char *path BORROWED = path_of_descriptor(file->fd), *log_path BORROWED = path_borrow();
    enum obstacle obstacle = OBSTACLE_NO_LOG;
    struct stat status;
    bool is_named = path && !is_excluded(path) && log_path && log_path_of(path, LOG_SUFFIX, log_path);
    int made = is_named ? create_log(origin == OF_NEW_FILE, path, log_path, &obstacle) : -1;
    if (made < 0)
        return obstacle;
    int fd = spare_descriptor_from(made);
    if (fd < 0 || !sys_fstat(fd, &status) || !lock_take(&logs_lock)) {
        syscall(SYS_unlinkat, AT_FDCWD, log_path, 0);
        spare_descriptor_close(fd);
        return obstacle;
    }
    struct flock held = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = WRITER_LOCK_AT, .l_len = 1};
    uint32_t flags = origin == OF_HIDDEN_UPDATE ? LOG_ON_REQUEST : 0;
    flags |= syscall(SYS_fcntl, fd, F_OFD_SETLK, &held) == 0 ? LOG_LOCKED : 0;
    log->header = (struct log_header){
        .flags = flags, .end = sizeof log->header, .pid_namespace = identity.pid_namespace, .pid = getpid()};
    memcpy(log->header.magic, LOG_MAGIC, sizeof log->header.magic);
    memcpy(log->header.boot_id, identity.boot_id, sizeof log->header.boot_id);
    log->epoch = process.epoch;
    log->fd = fd;
    log->device = status.st_dev;
    log->inode = status.st_ino;
    log->id = random_bits();
    log->kept = true;
    bool written = log_write_header(fd, &log->header);
    log->path_hash = hash_string(path);
    announce(log->id, path);
    lock_release(&logs_lock);
    return log_delete_unless(file, written) ? OBSTACLE_UNKNOWN : obstacle;
}

void log_keep_only_on_request(struct file *file)
{
    struct log *log = log_of(file);
    if (!log->kept || !log_delete_unless(file, lock_take(&logs_lock)))
        return;
    log->header.flags |= LOG_ON_REQUEST;
    bool written = log_is_intact(log) && log_write_header(log->fd, &log->header);
    lock_release(&logs_lock);
    log_delete_unless(file, written);
}

static bool move_beside(const char *side_file, const char *file, const char *suffix)
{
    char *path BORROWED = path_borrow();
    return path && log_path_of(file, suffix, path) && syscall(SYS_renameat, AT_FDCWD, side_file, AT_FDCWD, path) == 0;
}

void log_catch_up_with_file(const struct file *file)
{
    struct log *log = log_of(file);
    char *path BORROWED = path_of_descriptor(file->fd);
    char *log_path BORROWED = path && hash_string(path) != log->path_hash ? path_of_descriptor(log->fd) : NULL;
    if (log_path && move_beside(log_path, path, LOG_SUFFIX)) {
        log->path_hash = hash_string(path);
        announce(log->id, path);
    }
}

void log_follow_rename(const char *from, const char *to)
{
    char *path BORROWED = path_borrow();
    if (path && log_path_of(from, LOG_SUFFIX, path) && move_beside(path, to, LOG_SUFFIX))
        announce(random_bits(), to);
    if (path && log_path_of(from, DISPLACED_SUFFIX, path))
        move_beside(path, to, DISPLACED_SUFFIX);
}
