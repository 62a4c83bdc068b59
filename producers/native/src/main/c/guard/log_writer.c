#include "log_writer.h"

#include <string.h>
#include <sys/statfs.h>

#include "common/crc32c.h"
#include "common/identity.h"
#include "common/lock.h"
#include "common/text.h"
#include "core/host_paths.h"
#include "core/mounts.h"
#include "core/paths.h"
#include "core/process.h"
#include "coverage/coverage_log.h"
#include "formats/superblock.h"
#include "rollback/log_format.h"
#include "rollback/restore.h"
#include "spare_descriptors.h"

/* The log leaves this much of a disk to the job. Smaller saves than the second figure are not worth a check. */
enum { SPARE_BYTES = 16 << 20, UNCHECKED_BYTES = 64 << 10 };

struct log {
    atomic_bool kept;
    unsigned epoch; /* of the process that began it */
    int fd;
    dev_t device;
    ino_t inode;
    uint64_t id;         /* in the coverage log */
    uint64_t path_hash;  /* of the file, when the log was put beside it */
    uint64_t generation; /* differs for each commit of each file */
    uint64_t last_write; /* its number among the writes of all files */
    const void *last_writer;
    struct log_header header;
};

/* Mapped only under the guard. The lock protects all of it. */
static struct memory {
    struct log logs[MAX_OPEN_FILES];
    /* Hashes of ranges whose old bytes a log has already. Forgetting one only costs space. */
    uint64_t saved_ranges[1 << 16];
    struct log_record record;
    unsigned char bytes[MAX_RECORD_BYTES];
} *memory;
static struct lock lock;
static struct identity identity;
static uint64_t generations;
static _Atomic uint64_t write_count;

static struct log *log_of(const struct file *file)
{
    return &memory->logs[file_index(file)];
}

bool logs_start(void)
{
    identity = *identity_read();
    return (memory = sys_map(-1, sizeof *memory)) != NULL;
}

void logs_forked(void)
{
    lock_release(&lock);
}

bool log_is_kept(const struct file *file)
{
    return log_of(file)->kept;
}

bool log_is_own(const struct file *file)
{
    return log_of(file)->kept && log_of(file)->epoch == process.epoch;
}

uint64_t log_write_count(void)
{
    return write_count;
}

/* The job may have closed the descriptor and reused its number, and someone may have deleted the log. */
static bool is_our_descriptor(const struct log *log, struct stat *status)
{
    return sys_fstat(log->fd, status) && status->st_ino == log->inode && status->st_dev == log->device;
}

static bool is_intact(const struct log *log)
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
    char *beside BORROWED = sys_fstat(file->fd, &status) && file_is(file, &status) ? path_of_descriptor(file->fd) : NULL;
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
    if (path && syscall(SYS_unlinkat, AT_FDCWD, path, 0) == 0)
        unlink_displaced(path);
    else if (is_ours)
        syscall(SYS_ftruncate, log->fd, 0L);
    coverage_log_rollback_ended(log->id);
    log_leave(file);
}

static bool or_delete(struct file *file, bool succeeded)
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
    bool is_named = path && log_path && log_path_of(path, LOG_SUFFIX, log_path);
    int made = is_named ? create_log(origin == OF_NEW_FILE, path, log_path, &obstacle) : -1;
    if (made < 0)
        return obstacle;
    int fd = spare_descriptor_from(made);
    if (fd < 0 || !sys_fstat(fd, &status) || !lock_take(&lock)) {
        syscall(SYS_unlinkat, AT_FDCWD, log_path, 0);
        spare_descriptor_close(fd);
        return obstacle;
    }
    struct flock held = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = WRITER_LOCK_AT, .l_len = 1};
    uint32_t flags = origin == OF_HIDDEN_UPDATE ? LOG_ON_REQUEST : 0;
    flags |= syscall(SYS_fcntl, fd, F_OFD_SETLK, &held) == 0 ? LOG_LOCKED : 0;
    log->header = (struct log_header){.flags = flags, .end = sizeof log->header, .pid_namespace = identity.pid_namespace,
                                      .pid = getpid()};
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
    lock_release(&lock);
    return or_delete(file, written) ? OBSTACLE_UNKNOWN : obstacle;
}

void log_keep_only_on_request(struct file *file)
{
    struct log *log = log_of(file);
    if (!log->kept || !or_delete(file, lock_take(&lock)))
        return;
    log->header.flags |= LOG_ON_REQUEST;
    bool written = is_intact(log) && log_write_header(log->fd, &log->header);
    lock_release(&lock);
    or_delete(file, written);
}

static bool move_beside(const char *side_file, const char *file, const char *suffix)
{
    char *path BORROWED = path_borrow();
    return path && log_path_of(file, suffix, path) && syscall(SYS_renameat, AT_FDCWD, side_file, AT_FDCWD, path) == 0;
}

/* For a rename that no hook has seen, or one of a folder. */
static void catch_up_with_file(const struct file *file, struct log *log)
{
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

static bool has_room(const struct log *log, int64_t bytes)
{
    struct statfs space;
    return bytes < UNCHECKED_BYTES || fstatfs(log->fd, &space) != 0 || space.f_blocks == 0 ||
           space.f_bavail * (uint64_t)space.f_bsize >= (uint64_t)bytes + SPARE_BYTES;
}

static bool append_record(const struct file *file, struct log *log, struct log_record record, int64_t *end)
{
    uint64_t range[] = {log->generation, (uint64_t)record.offset, record.length}, hash = hash_bytes(range, sizeof range);
    uint64_t *saved = &memory->saved_ranges[hash % COUNT(memory->saved_ranges)];
    record.flags |= *saved == hash ? 0 : RECORD_SAVED;
    if (record.flags & RECORD_SAVED || record.length <= PAGE_BYTES) {
        /* What lies past the end of the file was cut off earlier, and was saved then. */
        memset(memory->bytes, 0, record.length);
        struct stat status;
        if (!read_fully(file->fd, memory->bytes, record.length, record.offset) &&
            !(sys_fstat(file->fd, &status) && status.st_size < record.offset + record.length))
            return false;
        record.before = crc32c(0, memory->bytes, record.length);
    }
    *saved = hash;
    memory->record = record;
    return (!(record.flags & RECORD_SAVED) || has_room(log, record.length)) &&
           log_write_record(log->fd, &memory->record, end);
}

static bool append_records(const struct file *file, int64_t from, int64_t to, const unsigned char *bytes, uint32_t flags)
{
    struct log *log = log_of(file);
    int64_t end = log->header.end;
    to = to < log->header.commit_length ? to : log->header.commit_length;
    if (from >= to)
        return log->epoch == process.epoch;
    if (!is_intact(log))
        return false;
    for (int64_t at = from; at < to; at += MAX_RECORD_BYTES) {
        uint32_t length = to - at < MAX_RECORD_BYTES ? (uint32_t)(to - at) : MAX_RECORD_BYTES;
        uint32_t after = bytes ? crc32c(0, bytes + (at - from), length) : 0;
        if (!append_record(file, log, (struct log_record){at, length, flags, .after = after}, &end))
            return false;
    }
    log->header.last_write = log->header.end;
    log->header.end = end;
    return log_write_header(log->fd, &log->header);
}

static bool save(struct file *file, int64_t from, int64_t to, const void *bytes, uint32_t flags)
{
    struct log *log = log_of(file);
    if (!or_delete(file, lock_take(&lock)))
        return false;
    log->last_write = ++write_count;
    log->last_writer = this_thread();
    bool saved = append_records(file, from, to, bytes, flags);
    lock_release(&lock);
    return or_delete(file, saved);
}

bool log_save(struct file *file, int64_t offset, const void *bytes, size_t length)
{
    return save(file, offset, offset + (int64_t)length, bytes, bytes ? RECORD_CHECKED : 0);
}

bool log_save_cut(struct file *file, int64_t length)
{
    return save(file, length, INT64_MAX, NULL, RECORD_CUT);
}

static bool read_file(const void *file, void *bytes, size_t length, int64_t offset)
{
    return read_fully(((const struct file *)file)->fd, bytes, length, offset);
}

static bool write_commit(const struct file *file, struct log *log)
{
    struct log_header header = log->header;
    struct stat status;
    if (!is_intact(log) || !sys_fstat(file->fd, &status))
        return false;
    header.superblock_at = signature_in_file(file->fd, status.st_size).offset;
    if (!read_file(file, memory->bytes, SUPERBLOCK_BYTES, header.superblock_at))
        return false;
    header.state = LOG_COMMITTED;
    header.end = header.last_write = sizeof header;
    header.commit_length = superblock_data_end(memory->bytes, header.superblock_at);
    header.commit_millis = clock_nanos(CLOCK_REALTIME) / MILLISECOND;
    if (!log_sample(&header, read_file, file, memory->bytes, &header.commit_sample) || !log_write_header(log->fd, &header))
        return false;
    if (log->header.end > header.end)
        syscall(SYS_ftruncate, log->fd, header.end);
    log->header = header;
    log->generation = ++generations;
    if (status.st_nlink > 0)
        catch_up_with_file(file, log);
    return true;
}

bool log_commit(struct file *file, uint64_t count_before_flush, bool *committed)
{
    struct log *log = log_of(file);
    *committed = false;
    if (!or_delete(file, lock_take(&lock)))
        return false;
    bool is_as_flushed = log->last_write <= count_before_flush || log->last_writer == this_thread();
    *committed = is_as_flushed && write_commit(file, log);
    lock_release(&lock);
    return or_delete(file, *committed || !is_as_flushed);
}
