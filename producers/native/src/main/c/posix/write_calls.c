#include "write_calls.h"

#include <stdio_ext.h>

#include "common/io_accounting.h"
#include "common/sys.h"
#include "core/data_actions.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/target_reports.h"
#include "signature_probe.h"
#include "write_failures.h"
#include "zarr/chunk_writes.h"

static bool is_first_write(const struct descriptor *entry)
{
    return !(entry->flags & WRITTEN);
}

struct write_call write_call_prepare(int fd, int64_t offset, const struct iovec *parts, int count)
{
    bool at_start = offset <= 0 && descriptor_is_at_start(fd);
    struct write_call writing = {at_start ? descriptor_for_first_bytes(fd) : descriptor_for_writing(fd), fd, offset,
                                 offset != AT_POSITION, at_start};
    struct file *file = writing.descriptor ? writing.descriptor->file : NULL;
    if (file && file->kind == FILE_STAGED && chunk_change_begins(file, fd, !writing.positional)) {
        writing.offset = 0;
        writing.positional = true;
    } else if (file && !writing.positional) {
        KEEP_ERRNO;
        writing.offset = sys_position(fd);
    }
    if (module_callbacks->before_write && file && file->kind == FILE_TARGET) {
        KEEP_ERRNO;
        NOTIFY_MODULES(before_write, file, writing.offset, parts, count);
    }
    return writing;
}

/*
 * The offset at which `length` bytes have just been written. AT_POSITION if another thread or process has moved the
 * file position meanwhile; the caller then marks the whole file as opaque.
 */
static int64_t offset_of(const struct write_call *writing, ssize_t length)
{
    if (writing->positional)
        return writing->offset;
    int64_t offset = sys_position(writing->fd) - (length > 0 ? length : 0);
    return offset >= 0 && (writing->offset == AT_POSITION || writing->offset == offset) ? offset : AT_POSITION;
}

static void detect_hdf5_library(const struct descriptor *entry, struct file *file, const struct iovec *part)
{
    if (!file->target.library && part->iov_len <= MAX_LONE_SUPERBLOCK_BYTES && !file->target.copied &&
        (entry->flags & (OPENED_BY_NAME | READABLE | STREAM)) == (OPENED_BY_NAME | READABLE) &&
        superblock_status(part->iov_base, part->iov_len) >= 0)
        file->target.library = true;
}

static void follow_part(const struct write_call *writing, int64_t offset, const struct iovec *part)
{
    struct descriptor *entry = writing->descriptor;
    struct file *file = entry->file;
    if (!file)
        file = descriptor_recognise(writing->fd, signature_in_bytes(part->iov_base, part->iov_len, offset));
    if (file && file->kind == FILE_TARGET) {
        detect_hdf5_library(entry, file, part);
        target_wrote(file, offset, part->iov_base, part->iov_len);
    } else if (file) {
        chunk_wrote(file, offset, part->iov_base, part->iov_len);
    }
}

/* Only the first write to a plain file is searched throughout. A later one must start like a signature. */
static bool needs_inspection(const struct write_call *writing, const struct iovec *first, size_t written)
{
    const struct descriptor *entry = writing->descriptor;
    if (entry->file)
        return true;
    if (writing->at_start && first->iov_len >= written)
        return signature_in_bytes(first->iov_base, written, 0).format != FORMAT_UNKNOWN ||
               starts_like_a_target(first->iov_base, written);
    if (is_first_write(entry))
        return first->iov_len < written || may_hold_signature(first->iov_base, written);
    return starts_like_a_target(first->iov_base, first->iov_len < written ? first->iov_len : written);
}

static void inspect(const struct write_call *writing, const struct iovec *parts, int count, ssize_t written)
{
    KEEP_ERRNO;
    int64_t start = offset_of(writing, written), offset = start;
    if (start == AT_POSITION)
        descriptor_mark_opaque(writing->fd, OPAQUE);
    for (size_t left = (size_t)written; start != AT_POSITION && left > 0 && count > 0; parts++, count--) {
        struct iovec part = {parts->iov_base, parts->iov_len < left ? parts->iov_len : left};
        if (part.iov_len > 0)
            follow_part(writing, offset, &part);
        offset += (int64_t)part.iov_len;
        left -= part.iov_len;
    }
}

void write_call_follow(const struct write_call *writing, const char *call, const struct iovec *parts, int count,
                       ssize_t result)
{
    struct descriptor *entry = writing->descriptor;
    if (result < 0)
        failed_on_descriptor(call, writing->fd, entry ? entry->file : NULL);
    else
        hooked_bytes_written += result;
    if (!entry || result <= 0)
        return;
    if (needs_inspection(writing, parts, (size_t)result))
        inspect(writing, parts, count, result);
    if (is_first_write(entry)) {
        entry->flags |= WRITTEN;
        descriptor_left_start(writing->fd);
    }
}

/* Reads the signature from the source, as the destination is usually write-only. */
static struct signature signature_of_copy(int source, int64_t length)
{
    struct signature found = signature_in_head(source);
    if (found.format == FORMAT_UNKNOWN)
        return signature_between(source, SIGNATURE_HEAD_BYTES, length);
    return found.offset < length ? found : (struct signature){FORMAT_UNKNOWN, 0};
}

void copy_call_end(const struct write_call *writing, const char *call, int source, ssize_t result)
{
    struct descriptor *entry = writing->descriptor;
    if (result < 0)
        failed_on_descriptor(call, writing->fd, entry ? entry->file : NULL);
    else
        hooked_bytes_written += result;
    if (!entry || result <= 0)
        return;
    KEEP_ERRNO;
    int64_t offset = writing->at_start && !writing->positional && !entry->file ? 0 : offset_of(writing, result);
    if (!entry->file && offset == 0 && source >= 0) {
        struct signature found = signature_of_copy(source, result);
        /* The start was only assumed: fprintf and fseek move a descriptor without passing a hook. */
        if (found.format != FORMAT_UNKNOWN && (offset = offset_of(writing, result)) == 0)
            descriptor_recognise(writing->fd, found);
    }
    entry->flags |= WRITTEN;
    descriptor_left_start(writing->fd);
    struct file *file = entry->file;
    if (file && file->kind == FILE_TARGET && offset != AT_POSITION) {
        file->target.copied = true;
        target_changed(file, offset, result);
    } else if (file) {
        descriptor_mark_opaque(writing->fd, OPAQUE);
    }
}

void async_write_queued(int fd, int64_t offset, size_t length)
{
    descriptor_mark_opaque(fd, OPAQUE);
    struct file *file = descriptor_file(fd);
    KEEP_ERRNO;
    /* Journals the range: how far the ranks have written tells a short PnetCDF file from a truncated one. */
    if (file && file->kind == FILE_TARGET && file->target.collective && offset >= 0)
        target_changed(file, offset, (int64_t)length);
}

int stream_descriptor(FILE *stream)
{
    KEEP_ERRNO;
    return stream ? fileno_unlocked(stream) : -1;
}

void stream_write_begin(FILE *stream, const void *bytes, size_t length)
{
    int fd = stream_descriptor(stream);
    /* A stream that has no buffer yet has neither written nor moved. */
    bool at_start = descriptor_is_at_start(fd) && __fbufsize(stream) == 0;
    struct descriptor *entry = at_start ? descriptor_for_first_bytes(fd) : descriptor_for_writing(fd);
    descriptor_left_start(fd);
    if (!entry)
        return;
    descriptor_mark_opaque(fd, STREAM);
    if (!entry->file && starts_like_a_target(bytes, length)) {
        KEEP_ERRNO;
        /* Avoids ftello, which would take the stream's lock even for a caller of an _unlocked function. */
        int64_t offset = sys_position(fd) + (int64_t)__fpending(stream);
        descriptor_recognise(fd, signature_in_bytes(bytes, length, offset));
    }
}

void stream_failed(const char *call, FILE *stream)
{
    int fd = stream_descriptor(stream);
    if (fd >= 0)
        failed_on_descriptor(call, fd, descriptor_file(fd));
}

struct resize_call resize_call_begin(int fd, int64_t length)
{
    struct descriptor *entry = descriptor_for_writing(fd);
    struct file *file = entry ? entry->file : NULL;
    struct stat status = {0};
    KEEP_ERRNO;
    if (file && file->kind == FILE_TARGET)
        NOTIFY_MODULES(before_resize, file, length);
    else if (file)
        chunk_change_begins(file, fd, false);
    bool empties = length == 0 && file && file->kind == FILE_TARGET && !target_handle_if_any(file) &&
                   sys_fstat(fd, &status) && status.st_size > 0;
    return (struct resize_call){entry ? fd : -1, empties, status};
}

void resize_call_end(const struct resize_call *resizing, int64_t length, bool failed)
{
    struct file *file = descriptor_file(resizing->fd);
    if (failed && resizing->fd >= 0)
        failed_on_descriptor("ftruncate", resizing->fd, file);
    if (failed || !file)
        return;
    KEEP_ERRNO;
    if (file->kind != FILE_TARGET) {
        chunk_resized(file, length);
    } else if (resizing->empties_target) {
        char *path BORROWED = path_of_descriptor(resizing->fd);
        if (path) {
            data_file_discarded(path, &resizing->emptied);
            report_emptied(path);
        }
        /* Unless HDF5 has the file open, the next write decides again what kind of file it is. */
        if (file->target.library)
            file->target.created = true;
        else
            descriptor_reclassify(resizing->fd);
    } else if (length > 0 || target_handle_if_any(file)) {
        target_resized(file, length);
    }
}
