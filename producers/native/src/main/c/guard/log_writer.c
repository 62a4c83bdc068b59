#include "log_writer.h"

#include <string.h>
#include <sys/statfs.h>

#include "common/crc32c.h"
#include "common/text.h"
#include "formats/superblock.h"
#include "log_files.h"

/* The log leaves this much of a disk to the job. Smaller saves than the second figure are not worth a check. */
enum { SPARE_BYTES = 16 << 20, UNCHECKED_BYTES = 64 << 10 };

/* Mapped only under the guard. logs_lock protects it. */
static struct {
    /* Hashes of ranges whose old bytes a log has already. Forgetting one only costs space. */
    uint64_t saved_ranges[1 << 16];
    struct log_record record;
    unsigned char bytes[MAX_RECORD_BYTES];
} *memory;
static uint64_t generations;
static _Atomic uint64_t write_count;

bool log_writer_start(void)
{
    return (memory = sys_map(-1, sizeof *memory)) != NULL;
}

uint64_t log_write_count(void)
{
    return write_count;
}

static bool has_room(const struct log *log, int64_t bytes)
{
    struct statfs space;
    return bytes < UNCHECKED_BYTES || fstatfs(log->fd, &space) != 0 || space.f_blocks == 0 ||
           space.f_bavail * (uint64_t)space.f_bsize >= (uint64_t)bytes + SPARE_BYTES;
}

static bool append_record(const struct file *file, struct log *log, struct log_record record, int64_t *end)
{
    uint64_t range[] = {log->generation, (uint64_t)record.offset, record.length};
    uint64_t hash = hash_bytes(range, sizeof range);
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

static bool append_records(const struct file *file, int64_t from, int64_t to, const unsigned char *bytes,
                           uint32_t flags)
{
    struct log *log = log_of(file);
    int64_t end = log->header.end;
    to = to < log->header.commit_length ? to : log->header.commit_length;
    if (from >= to)
        return log_is_own(file);
    if (!log_is_intact(log))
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
    if (!log_delete_unless(file, lock_take(&logs_lock)))
        return false;
    log->last_write = ++write_count;
    log->last_writer = this_thread();
    bool saved = append_records(file, from, to, bytes, flags);
    lock_release(&logs_lock);
    return log_delete_unless(file, saved);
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
    if (!log_is_intact(log) || !sys_fstat(file->fd, &status))
        return false;
    header.superblock_at = signature_in_file(file->fd, status.st_size).offset;
    if (!read_file(file, memory->bytes, SUPERBLOCK_BYTES, header.superblock_at))
        return false;
    header.state = LOG_COMMITTED;
    header.end = header.last_write = sizeof header;
    header.commit_length = superblock_data_end(memory->bytes, header.superblock_at);
    header.commit_millis = clock_nanos(CLOCK_REALTIME) / MILLISECOND;
    if (!log_sample(&header, read_file, file, memory->bytes, &header.commit_sample) ||
        !log_write_header(log->fd, &header))
        return false;
    if (log->header.end > header.end)
        syscall(SYS_ftruncate, log->fd, header.end);
    log->header = header;
    log->generation = ++generations;
    if (status.st_nlink > 0)
        log_catch_up_with_file(file);
    return true;
}

bool log_commit(struct file *file, uint64_t count_before_flush, bool *committed)
{
    struct log *log = log_of(file);
    *committed = false;
    if (!log_delete_unless(file, lock_take(&logs_lock)))
        return false;
    bool is_as_flushed = log->last_write <= count_before_flush || log->last_writer == this_thread();
    *committed = is_as_flushed && write_commit(file, log);
    lock_release(&logs_lock);
    return log_delete_unless(file, *committed || !is_as_flushed);
}
