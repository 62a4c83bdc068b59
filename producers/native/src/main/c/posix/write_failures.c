#include "write_failures.h"

#include "common/sys.h"
#include "common/text.h"
#include "core/host_paths.h"
#include "core/mounts.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/targets.h"
#include "zarr/stores.h"

enum { MAX_PER_SECOND = 32 };

static const char *error_name(int error)
{
#define NAMED(code) \
    case code:      \
        return #code
    switch (error) {
        NAMED(ENOSPC);
        NAMED(EDQUOT);
        NAMED(EIO);
        NAMED(ESTALE);
        NAMED(EFBIG);
        NAMED(EROFS);
        NAMED(ENOTCONN);
        NAMED(ESHUTDOWN);
        NAMED(ETIMEDOUT);
        NAMED(EHOSTDOWN);
        NAMED(EREMOTEIO);
        NAMED(EUCLEAN);
    default:
        return NULL;
    }
}

bool is_file_system_error(int error)
{
    return error_name(error) != NULL;
}

static bool is_full(int error)
{
    return error == ENOSPC || error == EDQUOT;
}

/* Lets each cause through once a second, and at most MAX_PER_SECOND causes, as a job may retry for ever. */
static bool passes_rate_limit(uint64_t subject, int error)
{
    static _Atomic uint64_t reported[MAX_PER_SECOND];
    static _Atomic int64_t reported_in_second[MAX_PER_SECOND];
    uint64_t cause = subject * 256 + (uint64_t)error + ((uint64_t)process.epoch << 48);
    int64_t second = monotonic_nanos() / SECOND + 1;
    for (size_t i = 0; i < MAX_PER_SECOND; i++) {
        if (atomic_exchange(&reported_in_second[i], second) != second) {
            reported[i] = cause;
            return true;
        }
        if (reported[i] == cause)
            break;
    }
    return false;
}

static int handle_of(const char *path, struct file *file)
{
    if (file && file->kind == FILE_TARGET)
        return target_handle_at(file, path);
    struct store_location location = store_locate(path);
    return location.root ? store_handle(path, location, ACCESS_UPDATE) : 0;
}

static void report(const char *call, int error, const char *path, struct file *file, bool is_target)
{
    if (is_excluded(path))
        return;
    int handle = handle_of(path, file);
    /* Other files count only when the disk is full. Python, for one, tries to cache bytecode on read-only mounts. */
    if (!handle && !is_target && !is_full(error))
        return;
    char *mount BORROWED = mount_point(path);
    if (!mount || !passes_rate_limit(handle ? (uint64_t)handle : hash_string(mount), error))
        return;
    char *type BORROWED = mount_type(mount);
    char *held_path BORROWED = NULL, *held_mount BORROWED = NULL;
    const char *outside = host_path(path, &held_path), *outer_mount = host_mount(mount, &held_mount);
    if (outside && outer_mount)
        journal_write_failed(handle, call, error_name(error), outside, outer_mount, type ? type : "", is_shared(path),
                             mount_free_bytes(mount));
    else
        journal_drop_over_limit(LIMIT_PATH);
}

static bool should_report(int error)
{
    return is_file_system_error(error) && process_is_ours();
}

void failed_on_path(const char *call, const char *path, struct file *file)
{
    KEEP_ERRNO;
    if (path && should_report(kept_errno))
        report(call, kept_errno, path, file, false);
}

/* Borrowed, or NULL for a device such as /dev/full, a pipe, a socket, or a file of the kernel's. */
static char *path_on_disk(int fd)
{
    struct stat status;
    /* On a stale handle even fstat fails. */
    if (sys_fstat(fd, &status) ? !S_ISREG(status.st_mode) : errno == EBADF)
        return NULL;
    char *path = path_of_descriptor(fd);
    if (path && (starts_with(path, "/proc/") || starts_with(path, "/sys/") || starts_with(path, "/memfd:")))
        path_return(&path);
    return path;
}

void failed_on_descriptor(const char *call, int fd, struct file *file)
{
    KEEP_ERRNO;
    char *path BORROWED = should_report(kept_errno) ? path_on_disk(fd) : NULL;
    if (path)
        report(call, kept_errno, path, file, false);
}

void failed_on_name(const char *call, int folder, const char *name, bool is_target)
{
    KEEP_ERRNO;
    char *path BORROWED = should_report(kept_errno) ? path_of_name(folder, name) : NULL;
    if (path)
        report(call, kept_errno, path, NULL, is_target);
}

void failed_inside_stdio(const char *call, int fd, struct file *file)
{
    KEEP_ERRNO;
    char *path BORROWED = process_is_ours() ? path_on_disk(fd) : NULL;
    if (path && mount_free_bytes(path) == 0)
        report(call, ENOSPC, path, file, false);
}
