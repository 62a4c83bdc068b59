#include "targets.h"

#include "common/crc32c.h"
#include "common/sys.h"
#include "host_paths.h"
#include "module.h"
#include "mounts.h"
#include "paths.h"
#include "plain_names.h"
#include "process.h"
#include "target_reports.h"

/* Checks the file again after retaining it, as another thread may have reused its slot since the search. */
static struct file *retain_open_target(const struct stat *status)
{
    struct file *file = file_find(status, FILE_TARGET);
    if (!file || !file_retain(file))
        return NULL;
    if (file->kind == FILE_TARGET && file_is(file, status))
        return file;
    release_file(file, CLOSE_EXPLICIT);
    return NULL;
}

struct file *target_find_or_add(int fd, const struct stat *status, struct signature signature)
{
    struct file *file = retain_open_target(status);
    if (file) {
        if (fd >= 0)
            file->fd = fd;
        return file;
    }
    if ((file = file_new(fd, status))) {
        file->target.signature = signature;
        file->target.found = file_version(status);
        NOTIFY_MODULES(target_added, file);
        file->kind = FILE_TARGET;
    }
    return file;
}

int target_handle_if_any(struct file *file)
{
    return file->epoch == process.epoch && !file->target.removed ? file->target.handle : 0;
}

int target_handle_at(struct file *file, const char *path)
{
    struct target *target = &file->target;
    if (file->epoch != process.epoch)
        plain_names_note_target(path, target->created);
    if (file->epoch != process.epoch && is_excluded_output(path)) {
        target->excluded = true;
        return 0;
    }
    bool shared = is_shared(path);
    if (!process_lock())
        return 0;
    if (file->epoch != process.epoch) {
        int handle = process_new_handle();
        enum access access = target->created ? ACCESS_CREATE : ACCESS_UPDATE;
        if (report_opened(handle, target->signature.format, access, shared, target->collective, path)) {
            if (access == ACCESS_UPDATE && target->found != ENTRY_NO_VERSION)
                journal_version_seen(handle, target->found, true);
            target->found = ENTRY_NO_VERSION;
            target->handle = handle;
            target->created = false;
            file->epoch = process.epoch;
        }
    }
    process_unlock();
    return target_handle_if_any(file);
}

void target_moved(const struct stat *status, const char *to)
{
    struct file *file = file_find(status, FILE_TARGET);
    bool excluded = file && is_excluded(to);
    if (!file || atomic_exchange(&file->target.excluded, excluded) == excluded)
        return;
    /* Once it is outside again, its next write opens it anew, with content that was not seen. */
    file->epoch = 0;
    file->target.created = false;
    file->target.found = ENTRY_NO_VERSION;
}

static bool still_open(const struct file *file, struct stat *status)
{
    return sys_fstat(file->fd, status) && file_is(file, status);
}

int target_handle(struct file *file)
{
    if (file->epoch == process.epoch || file->target.removed || file->target.excluded)
        return target_handle_if_any(file);
    struct stat status;
    if (!process_is_ours() || !still_open(file, &status))
        return 0;
    /* Ignores a file that has been unlinked or never had a name, since nobody can read it later. */
    if (status.st_nlink == 0)
        return 0;
    char *path BORROWED = path_or_count_drop(path_of_descriptor(file->fd));
    return path ? target_handle_at(file, path) : 0;
}

static void started_swmr(struct file *file)
{
    int handle = target_handle(file);
    if (handle && !atomic_exchange(&file->target.swmr, true))
        journal_swmr_started(handle);
}

/* Whether these written bytes show that a library whose calls are not visible has flushed. */
static bool shows_flush(const struct target *target, int64_t offset, const void *bytes, size_t length)
{
    if (target->signature.format == FORMAT_NETCDF3)
        return offset == 0 && !target->copied; /* The header holds the record count. */
    return target->library &&
           (offset == target->signature.offset || (target->swmr && publishes_swmr_data(bytes, length)));
}

static bool is_job_data(const struct target *target, const void *bytes, size_t length)
{
    /* PnetCDF buffers no data, and updates the record count with each write. */
    if (target->signature.format == FORMAT_NETCDF3)
        return !target->copied && !target->collective;
    if (target->signature.format == FORMAT_ZIP)
        return target->zip_lacks_directory;
    return target->library && !is_hdf5_metadata(bytes, length);
}

/*
 * Detects the format of an MPI-IO file when this rank writes its signature. The format is journalled as an open for
 * reading, which does not start a second write session.
 */
static void detect_format(struct file *file, int64_t offset, const void *bytes, size_t length)
{
    struct signature *signature = &file->target.signature;
    if (signature->format != FORMAT_UNKNOWN || !starts_like_a_target(bytes, length))
        return;
    *signature = signature_in_bytes(bytes, length, offset);
    bool should_report = signature->format != FORMAT_UNKNOWN && target_handle_if_any(file);
    char *path BORROWED = should_report ? path_or_count_drop(path_of_descriptor(file->fd)) : NULL;
    int handle = path ? process_new_handle() : 0;
    if (handle && report_opened(handle, signature->format, ACCESS_READ, is_shared(path), true, path))
        journal_closed(handle, true);
}

void target_wrote(struct file *file, int64_t offset, const void *bytes, size_t length)
{
    struct target *target = &file->target;
    detect_format(file, offset, bytes, length);
    int handle = target_handle(file);
    if (!handle)
        return;
    NOTIFY_MODULES(before_write_entry, file, handle, offset, bytes, length);
    bool digested = process.digests && !file->opaque;
    bool flushed = !target->calls_visible && shows_flush(target, offset, bytes, length);
    bool unflushed = !target->calls_visible && !flushed && is_job_data(target, bytes, length);
    uint32_t digest = digested ? crc32c(0, bytes, length) : 0;
    journal_wrote_quickly(handle, offset, (int64_t)length, digest, digested, unflushed);

    int status = target->library ? superblock_status(bytes, length) : -1;
    if (status >= 0 && signature_in_bytes(bytes, length, offset).format == FORMAT_HDF5) {
        target->signature.offset = offset;
        target->status = status;
        if (status & STATUS_SWMR)
            started_swmr(file);
    }
    if (flushed)
        journal_flushed(handle, 0);
    NOTIFY_MODULES(after_write_entry, file);
}

bool target_wrote_data(struct file *file, int64_t offset, const void *bytes, size_t length)
{
    const struct target *target = &file->target;
    bool is_netcdf3 = target->signature.format == FORMAT_NETCDF3;
    bool is_data = (is_netcdf3 & (offset > 0)) |
                   ((target->signature.format == FORMAT_HDF5) & (length > MAX_LONE_SUPERBLOCK_BYTES));
    if (RARELY(!is_data || target->library || target->calls_visible || module_callbacks->after_write_entry ||
               file->epoch != process.epoch || target->removed || file->opaque || !process.digests))
        return false;
    uint32_t digest = crc32c(0, bytes, length);
    journal_wrote_quickly(target->handle, offset, (int64_t)length, digest, true,
                          is_netcdf3 & !target->copied & !target->collective);
    return true;
}

void target_changed(struct file *file, int64_t offset, int64_t length)
{
    int handle = target_handle(file);
    if (handle && length > 0)
        journal_wrote(handle, offset, length, 0, false, false);
}

void target_mark_opaque(struct file *file)
{
    struct stat status;
    NOTIFY_MODULES(before_write, file, -1, NULL, 0);
    bool already_reported = atomic_exchange(&file->opaque, true) && file->epoch == process.epoch;
    if (!already_reported && still_open(file, &status))
        target_changed(file, 0, status.st_size);
}

void target_resized(struct file *file, int64_t length)
{
    int handle = target_handle(file);
    if (handle)
        journal_resized(handle, length);
}

static bool is_finished(const struct target *target, enum close_kind close_kind)
{
    /* The superblock's flags are no guide under MPI-IO: only one rank writes them, and not always the same one. */
    if (target->collective)
        return close_kind == CLOSE_EXPLICIT;
    if (target->signature.format == FORMAT_ZIP)
        return !target->zip_lacks_directory;
    if (target->library)
        return target->status == 0 && close_kind == CLOSE_EXPLICIT;
    return close_kind == CLOSE_EXPLICIT || target->signature.format == FORMAT_HDF5 || target->copied || target->stream;
}

void target_report_final_version(struct file *file, const char *path)
{
    struct stat status;
    int handle = target_handle_if_any(file);
    if (handle && sys_stat(AT_FDCWD, path, &status, 0) && file_is(file, &status))
        journal_version_seen(handle, file_version(&status), false);
}

void target_report_closed(struct file *file, enum close_kind close_kind)
{
    struct stat status;
    int handle = target_handle_if_any(file);
    if (handle && close_kind != CLOSE_EXPLICIT && still_open(file, &status))
        journal_version_seen(handle, file_version(&status), false);
    if (handle && atomic_exchange(&file->epoch, 0) != 0)
        journal_closed(handle, is_finished(&file->target, close_kind));
}

void release_file(struct file *file, enum close_kind close_kind)
{
    if (!file || !file_drop_reference(file))
        return;
    if (file->kind == FILE_TARGET)
        target_report_closed(file, close_kind);
    NOTIFY_MODULES(file_released, file);
    file_free(file);
}
