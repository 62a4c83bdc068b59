#include "log_format.h"

#include <limits.h>
#include <string.h>
#include <sys/resource.h>

#include "common/crc32c.h"
#include "common/io_accounting.h"
#include "common/sys.h"
#include "common/text.h"
#include "formats/superblock.h"

enum { SAMPLE_PIECES = 16, SAMPLE_PIECE_BYTES = 16 << 10 };

bool log_path_of(const char *file, const char *suffix, char *path)
{
    size_t folder_bytes = (size_t)(base_name(file) - file);
    if (folder_bytes + 1 >= PATH_MAX)
        return false;
    memcpy(path, file, folder_bytes);
    struct text name = text_in(path + folder_bytes, PATH_MAX - folder_bytes);
    text_add(&name, ".");
    text_add(&name, base_name(file));
    text_add(&name, suffix);
    return !name.cut;
}

static bool went_on(long moved)
{
    if (moved == 0)
        errno = EIO;
    return moved > 0 || errno == EINTR;
}

bool read_fully(int fd, void *bytes, size_t length, int64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = sys_pread(fd, (char *)bytes + done, length - done, offset + (int64_t)done);
        if (!went_on(got))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

bool write_fully(int fd, const void *bytes, size_t length, int64_t offset)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)offset + length > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    for (size_t done = 0; done < length;) {
        long put = syscall(SYS_pwrite64, fd, (const char *)bytes + done, length - done, offset + (int64_t)done);
        if (!went_on(put))
            return false;
        done += put > 0 ? (size_t)put : 0;
    }
    hooked_bytes_written += (int64_t)length;
    return true;
}

bool log_write_header(int log, struct log_header *header)
{
    header->crc = crc32c(0, header, offsetof(struct log_header, crc));
    return write_fully(log, header, sizeof *header, 0);
}

bool log_write_record(int log, struct log_record *record, int64_t *end)
{
    size_t bytes = sizeof *record + (record->flags & RECORD_SAVED ? record->length : 0);
    record->crc = crc32c(0, record, offsetof(struct log_record, crc));
    if (!write_fully(log, record, bytes, *end))
        return false;
    *end += (int64_t)bytes;
    return true;
}

bool log_header_is_sound(const struct log_header *header)
{
    return memcmp(header->magic, LOG_MAGIC, sizeof header->magic) == 0 &&
           header->crc == crc32c(0, header, offsetof(struct log_header, crc)) && header->state <= LOG_RESTORING &&
           header->end >= (int64_t)sizeof *header && header->commit_length >= 0 &&
           header->commit_length < INT64_MAX / 2 && header->superblock_at >= 0;
}

bool log_record_is_sound(const struct log_record *record)
{
    return record->crc == crc32c(0, record, offsetof(struct log_record, crc)) && record->offset >= 0 &&
           record->offset < INT64_MAX / 2 && record->length > 0 && record->length <= MAX_RECORD_BYTES;
}

bool log_sample(const struct log_header *header, content_reader *read, const void *context, void *buffer,
                uint32_t *sample)
{
    int64_t length = header->commit_length;
    if (length - SUPERBLOCK_BYTES < header->superblock_at ||
        !read(context, buffer, SUPERBLOCK_BYTES, header->superblock_at))
        return false;
    *sample = crc32c(0, buffer, SUPERBLOCK_BYTES);
    bool is_small = length <= SAMPLE_PIECES * SAMPLE_PIECE_BYTES;
    size_t bytes = is_small ? (size_t)length : SAMPLE_PIECE_BYTES;
    int64_t last = length - (int64_t)bytes, pieces = is_small ? 1 : SAMPLE_PIECES;
    for (int64_t piece = 0; piece < pieces; piece++) {
        if (!read(context, buffer, bytes, piece == pieces - 1 ? last : last / (SAMPLE_PIECES - 1) * piece))
            return false;
        *sample = crc32c(*sample, buffer, bytes);
    }
    return true;
}
