#include "log_reader.h"

#include <stdlib.h>
#include <string.h>

#include "common/crc32c.h"
#include "formats/superblock.h"

static int64_t end_of(const struct log_record *record)
{
    return record->offset + record->length;
}

static bool append(struct loaded_log *log, const struct log_record *record, int64_t bytes_at)
{
    bool is_full = (log->count & (log->count - 1)) == 0;
    void *records = is_full ? realloc(log->records, (2 * log->count + 1) * sizeof *log->records) : log->records;
    if (!records)
        return false;
    log->records = records;
    log->records[log->count++] = (struct loaded_record){*record, bytes_at};
    return true;
}

bool log_load(struct loaded_log *log)
{
    struct log_record *record = log->buffer = malloc(sizeof *record + MAX_RECORD_BYTES);
    int64_t at = sizeof log->header;
    while (record && at < log->header.end) {
        if (!read_fully(log->log, record, sizeof *record, at) || !log_record_is_sound(record) ||
            end_of(record) > log->header.commit_length || !append(log, record, at += (int64_t)sizeof *record))
            return false;
        if (!(record->flags & RECORD_SAVED))
            continue;
        if (!read_fully(log->log, record + 1, record->length, at) ||
            crc32c(0, record + 1, record->length) != record->before)
            return false;
        at += record->length;
    }
    return record && at == log->header.end;
}

void log_unload(struct loaded_log *log)
{
    free(log->records);
    free(log->buffer);
}

bool log_read_committed(const void *context, void *bytes, size_t length, int64_t offset)
{
    const struct loaded_log *log = context;
    int64_t end = offset + (int64_t)length, present = (end < log->file_length ? end : log->file_length) - offset;
    memset(bytes, 0, length);
    if (present > 0 && !read_fully(log->file, bytes, (size_t)present, offset))
        return false;
    for (size_t i = log->count; i-- > 0;) {
        const struct loaded_record *saved = &log->records[i];
        int64_t start = saved->record.offset, from = start > offset ? start : offset;
        int64_t to = end_of(&saved->record) < end ? end_of(&saved->record) : end;
        if (saved->record.flags & RECORD_SAVED && from < to &&
            !read_fully(log->log, (char *)bytes + (from - offset), (size_t)(to - from), saved->bytes_at + from - start))
            return false;
    }
    return true;
}

bool log_read_restored(const void *context, void *bytes, size_t length, int64_t offset)
{
    const struct loaded_log *log = context;
    int64_t at = log->header.superblock_at;
    unsigned char superblock[SUPERBLOCK_BYTES];
    if (!log_read_committed(log, bytes, length, offset) ||
        !log_read_committed(log, superblock, sizeof superblock, at) ||
        superblock_data_end(superblock, at) != log->header.commit_length)
        return false;
    superblock_mark_closed(superblock);
    for (int64_t i = 0; i < SUPERBLOCK_BYTES; i++)
        if (at + i >= offset && at + i < offset + (int64_t)length)
            ((unsigned char *)bytes)[at + i - offset] = superblock[i];
    return true;
}

static bool has_sample(const struct loaded_log *log, content_reader *read, uint32_t expected)
{
    uint32_t sample;
    return log_sample(&log->header, read, log, log->buffer + 1, &sample) && sample == expected;
}

/* Whether the file holds what the record says was written. The latest write may be absent, or torn between pages. */
static bool is_in_file(const struct loaded_log *log, const struct loaded_record *loaded)
{
    const struct log_record *record = &loaded->record;
    bool is_latest = loaded->bytes_at > log->header.last_write;
    bool spans_pages = record->offset / PAGE_BYTES != (end_of(record) - 1) / PAGE_BYTES;
    if (!(record->flags & RECORD_CHECKED) || (is_latest && spans_pages))
        return true;
    if (!read_fully(log->file, log->buffer + 1, record->length, record->offset))
        return false;
    uint32_t found = crc32c(0, log->buffer + 1, record->length);
    return found == record->after || (is_latest && found == record->before);
}

static int by_offset_then_age(const void *one, const void *other)
{
    const struct loaded_record *a = one, *b = other;
    int64_t difference = a->record.offset - b->record.offset;
    difference = difference ? difference : a->bytes_at - b->bytes_at;
    return (difference > 0) - (difference < 0);
}

/* Checks each write that no later one overlaps. */
static bool has_last_writes(const struct loaded_log *log)
{
    struct loaded_record *sorted = malloc((log->count + 1) * sizeof *sorted);
    if (!sorted)
        return false;
    for (size_t i = 0; i < log->count; i++)
        sorted[i] = log->records[i];
    qsort(sorted, log->count, sizeof *sorted, by_offset_then_age);
    bool matches = true;
    for (size_t i = 0; matches && i < log->count; i++) {
        struct loaded_record *own = &sorted[i];
        /* Only the last of equal ranges is compared with the others, or a much rewritten one would take long. */
        if (i + 1 < log->count && own[1].record.offset == own->record.offset &&
            own[1].record.length >= own->record.length)
            continue;
        for (struct loaded_record *next = own + 1;
             next < sorted + log->count && next->record.offset < end_of(&own->record); next++)
            (next->bytes_at > own->bytes_at ? own : next)->record.flags &= ~(uint32_t)RECORD_CHECKED;
        matches = is_in_file(log, own);
    }
    free(sorted);
    return matches;
}

/* Whether the log has all that is missing from the end of the file. */
static bool is_long_enough(const struct loaded_log *log)
{
    int64_t shortest = log->header.commit_length;
    for (size_t i = 0; i < log->count; i++)
        if (log->records[i].record.flags & RECORD_CUT && log->records[i].record.offset < shortest)
            shortest = log->records[i].record.offset;
    return log->file_length >= shortest;
}

bool log_matches_file(const struct loaded_log *log)
{
    const struct log_header *header = &log->header;
    /* A restore sets the length first. From then on, the writer's last bytes may be gone. */
    if (header->state == LOG_RESTORING && log->file_length == header->commit_length + RESTORED_MARK_BYTES)
        return has_sample(log, log_read_restored, header->restored_sample);
    return is_long_enough(log) && has_sample(log, log_read_committed, header->commit_sample) && has_last_writes(log);
}
