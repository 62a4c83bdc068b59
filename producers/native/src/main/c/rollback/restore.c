#include "restore.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "common/crc32c.h"
#include "common/identity.h"
#include "common/sys.h"
#include "formats/superblock.h"
#include "log_reader.h"

struct restore {
    struct loaded_log loaded;
    char log_path[PATH_MAX], displaced_path[PATH_MAX];
    bool is_blank;
};

static struct restore_result result(enum restore_outcome outcome, const char *reason)
{
    return (struct restore_result){.outcome = outcome, .reason = reason};
}

static long lock_byte(int log, int command, int64_t at, struct flock *lock)
{
    *lock = (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = at, .l_len = 1};
    return syscall(SYS_fcntl, log, command, lock);
}

/* Waits for any other process that is restoring this file. Returns false if that has finished, or removed the log. */
static bool become_the_restorer(const struct restore *restore, struct stat *log)
{
    struct flock lock;
    struct stat named;
    while (lock_byte(restore->loaded.log, F_OFD_SETLKW, RESTORER_LOCK_AT, &lock) != 0 && errno == EINTR)
        continue;
    return sys_fstat(restore->loaded.log, log) && sys_stat(AT_FDCWD, restore->log_path, &named, AT_SYMLINK_NOFOLLOW) &&
           named.st_ino == log->st_ino;
}

static bool has_writer_lock(int log)
{
    struct flock lock;
    return lock_byte(log, F_OFD_GETLK, WRITER_LOCK_AT, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Proves it by the writer's lock or, on a file system without locks, by its process id. */
static bool is_writer_dead(const struct loaded_log *loaded, const struct identity *own)
{
    struct flock lock;
    if (loaded->header.flags & LOG_LOCKED)
        return lock_byte(loaded->log, F_OFD_GETLK, WRITER_LOCK_AT, &lock) == 0 && lock.l_type == F_UNLCK;
    return loaded->header.pid_namespace == own->pid_namespace && loaded->header.pid > 0 &&
           kill(loaded->header.pid, 0) != 0 && errno == ESRCH;
}

/* Opens the log and the file, and decides whether the one may be applied to the other. */
static struct restore_result examine(struct restore *restore, const char *path)
{
    struct loaded_log *loaded = &restore->loaded;
    const struct log_header *header = &loaded->header;
    struct stat log, file;
    if (!log_path_of(path, LOG_SUFFIX, restore->log_path) || !sys_exists(restore->log_path))
        return result(RESTORE_NO_LOG, "it has no rollback log");
    loaded->log = sys_open(AT_FDCWD, restore->log_path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    if (loaded->log < 0 || !sys_fstat(loaded->log, &log) || !S_ISREG(log.st_mode) || log.st_uid != geteuid() ||
        log.st_mode & (S_IWGRP | S_IWOTH))
        return result(RESTORE_REFUSED, "its rollback log is not this user's alone");
    if (!become_the_restorer(restore, &log))
        return result(RESTORE_NO_LOG, "another process has restored it");
    if (has_writer_lock(loaded->log))
        return result(RESTORE_IN_USE, "its writer, or a child of that, is still running");
    bool has_header = read_fully(loaded->log, &loaded->header, sizeof *header, 0) && log_header_is_sound(header);
    restore->is_blank = log.st_size == 0 || (has_header && header->state == LOG_UNCOMMITTED);
    if (restore->is_blank)
        return result(RESTORE_STALE, "its rollback log holds no commit");
    if (!has_header || !log_load(loaded))
        return result(RESTORE_STALE, "its rollback log is damaged");
    loaded->file = sys_open(AT_FDCWD, path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    if (loaded->file < 0 || !sys_fstat(loaded->file, &file) || !S_ISREG(file.st_mode))
        return result(RESTORE_REFUSED, "it cannot be opened for writing");
    loaded->file_length = file.st_size;
    if (!log_matches_file(loaded))
        return result(RESTORE_STALE, "it has changed since its writer left it");
    if (file.st_uid != log.st_uid)
        return result(RESTORE_REFUSED, "it belongs to another user");
    if (header->flags & LOG_ON_REQUEST)
        return result(RESTORE_REFUSED, "it may hold good data that is newer than its last known commit");
    /* The log is never synced, so only the kernel that took its writes is known to have them all. */
    const struct identity *own = identity_read();
    if (!*own->boot_id || memcmp(own->boot_id, header->boot_id, strlen(own->boot_id)) != 0)
        return result(RESTORE_REFUSED, "it was written on another host, or before a reboot");
    if (!is_writer_dead(loaded, own))
        return result(RESTORE_IN_USE, "its writer may still be running");
    return result(RESTORE_DONE, NULL);
}

/* Appends to the log what the file holds in this range, as far as the file reaches. */
static bool save_range(struct loaded_log *loaded, int64_t from, int64_t to)
{
    struct log_record *record = loaded->buffer;
    for (to = to < loaded->file_length ? to : loaded->file_length; from < to; from += record->length) {
        uint32_t length = to - from < MAX_RECORD_BYTES ? (uint32_t)(to - from) : MAX_RECORD_BYTES;
        if (!read_fully(loaded->file, record + 1, length, from))
            return false;
        *record = (struct log_record){from, length, RECORD_SAVED, .before = crc32c(0, record + 1, length)};
        if (!log_write_record(loaded->log, record, &loaded->header.displaced_end))
            return false;
    }
    return true;
}

static bool save_displaced(struct loaded_log *loaded)
{
    struct log_header *header = &loaded->header;
    header->displaced_end = header->end;
    header->left_length = loaded->file_length;
    bool saved = save_range(loaded, header->superblock_at, header->superblock_at + SUPERBLOCK_BYTES);
    for (size_t i = 0; saved && i < loaded->count; i++) {
        const struct log_record *record = &loaded->records[i].record;
        saved = !(record->flags & RECORD_SAVED) || save_range(loaded, record->offset, record->offset + record->length);
    }
    if (!saved || !save_range(loaded, header->commit_length, INT64_MAX) ||
        !log_sample(header, log_read_restored, loaded, loaded->buffer + 1, &header->restored_sample) ||
        syscall(SYS_fdatasync, loaded->log) != 0) {
        syscall(SYS_ftruncate, loaded->log, header->end);
        return false;
    }
    header->state = LOG_RESTORING;
    return log_write_header(loaded->log, header) && syscall(SYS_fdatasync, loaded->log) == 0;
}

static bool roll_back(struct loaded_log *loaded)
{
    const struct log_header *header = &loaded->header;
    void *bytes = memset(loaded->buffer + 1, 0, RESTORED_MARK_BYTES);
    if (!write_fully(loaded->file, bytes, RESTORED_MARK_BYTES, header->commit_length) ||
        syscall(SYS_ftruncate, loaded->file, loaded->file_length = header->commit_length + RESTORED_MARK_BYTES) != 0)
        return false;
    for (size_t i = loaded->count; i-- > 0;) {
        const struct loaded_record *saved = &loaded->records[i];
        if (saved->record.flags & RECORD_SAVED &&
            !(read_fully(loaded->log, bytes, saved->record.length, saved->bytes_at) &&
              write_fully(loaded->file, bytes, saved->record.length, saved->record.offset)))
            return false;
    }
    return log_read_restored(loaded, bytes, SUPERBLOCK_BYTES, header->superblock_at) &&
           write_fully(loaded->file, bytes, SUPERBLOCK_BYTES, header->superblock_at) &&
           syscall(SYS_fdatasync, loaded->file) == 0;
}

/* The bytes that the writer had overwritten or appended since the commit. */
static int64_t bytes_beyond_commit(const struct loaded_log *loaded)
{
    int64_t bytes = loaded->header.left_length - loaded->header.commit_length;
    bytes = bytes > 0 ? bytes : 0;
    for (size_t i = 0; i < loaded->count; i++)
        if ((loaded->records[i].record.flags & (RECORD_SAVED | RECORD_CUT)) == RECORD_SAVED)
            bytes += loaded->records[i].record.length;
    return bytes;
}

static struct restore_result apply(struct restore *restore, const char *path)
{
    struct loaded_log *loaded = &restore->loaded;
    /* HDF5's readers and writers take this lock too, where the file system has it. */
    if (syscall(SYS_flock, loaded->file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return result(RESTORE_IN_USE, "another process has it open");
    if (!log_path_of(path, DISPLACED_SUFFIX, restore->displaced_path) ||
        (loaded->header.state != LOG_RESTORING && !save_displaced(loaded)))
        return result(RESTORE_REFUSED, "there is no room beside it for the bytes that a restore would replace");
    if (!roll_back(loaded) ||
        syscall(SYS_renameat, AT_FDCWD, restore->log_path, AT_FDCWD, restore->displaced_path) != 0)
        return result(RESTORE_REFUSED, "a write failed during the restore");
    struct restore_result done = {RESTORE_DONE, NULL, loaded->header.commit_millis, loaded->header.commit_length,
                                  bytes_beyond_commit(loaded)};
    if (done.displaced_bytes == 0)
        syscall(SYS_unlinkat, AT_FDCWD, restore->displaced_path, 0);
    return done;
}

static struct restore_result run(const char *path, bool applies)
{
    struct restore *restore = calloc(1, sizeof *restore);
    if (!restore)
        return result(RESTORE_REFUSED, "memory ran out");
    restore->loaded.log = restore->loaded.file = -1;
    struct restore_result outcome = examine(restore, path);
    if (applies && outcome.outcome == RESTORE_DONE)
        outcome = apply(restore, path);
    else if (applies && restore->is_blank && syscall(SYS_unlinkat, AT_FDCWD, restore->log_path, 0) == 0)
        outcome.outcome = RESTORE_NO_LOG;
    /* The file first, since a process that waits for the log opens the file next. */
    sys_close(restore->loaded.file);
    sys_close(restore->loaded.log);
    log_unload(&restore->loaded);
    free(restore);
    return outcome;
}

struct restore_result restore_file(const char *path)
{
    return run(path, true);
}

enum restore_outcome restore_check(const char *path)
{
    return run(path, false).outcome;
}
