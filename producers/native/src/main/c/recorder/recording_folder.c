#include "recording_folder.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/crc32c.h"
#include "common/identity.h"
#include "common/sys.h"
#include "journal_format.h"

/* Kept allocated past the recording's end, so that the events of a job that fills the file system still fit. */
#define RESERVE_BYTES (INT64_C(1) << 20)
/* A file's time is coarse: on some file systems, whole seconds. */
#define TOLERATED_SKEW (2 * SECOND)

static const char *folder;
static char recording_path[PATH_MAX], id[9];
static int fd = -1, open_error;
static int64_t size, reserved, skew;

static struct marker {
    char *path;
    bool running, made;
} *markers;
static size_t marker_count;

void recording_configure(const char *path, const char *spool)
{
    const struct identity *self = identity_read();
    folder = path;
    const char *const names[] = {self->host, self->boot_id, spool};
    uint32_t hash = 0;
    for (size_t i = 0; i < COUNT(names); i++)
        hash = crc32c(hash, names[i], strlen(names[i]));
    snprintf(id, sizeof id, "%08x", hash);
    snprintf(recording_path, sizeof recording_path, "%s/%.*s-%s" RECORDING_SUFFIX, folder,
             (int)strcspn(self->host, "/"), self->host, id);
}

/* Creates the parents only the first time. If they go missing later, the file system has been unmounted. */
static void make_folder(void)
{
    static bool tried;
    char above[PATH_MAX];
    for (const char *slash = folder; !tried && (slash = strchr(slash + 1, '/'));) {
        snprintf(above, sizeof above, "%.*s", (int)(slash - folder), folder);
        mkdir(above, 0777);
    }
    tried = true;
    mkdir(folder, 0777);
}

static void learn_skew(int64_t before)
{
    struct stat status;
    if (!sys_fstat(fd, &status))
        return;
    int64_t stamp = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec, now = clock_nanos(CLOCK_REALTIME);
    /* The file's time was set at some point during a call that may have been slow. */
    if (stamp < before + skew - TOLERATED_SKEW || stamp > now + skew + TOLERATED_SKEW)
        skew = stamp - now;
}

static int open_recording(void)
{
    return sys_open(AT_FDCWD, recording_path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK);
}

bool recording_ensure_open(void)
{
    struct stat status;
    if (fd >= 0 && sys_fstat(fd, &status) && status.st_nlink > 0)
        return false;
    if (fd >= 0)
        sys_close(fd);
    int64_t before = clock_nanos(CLOCK_REALTIME);
    if ((fd = open_recording()) < 0 && errno == ENOENT) {
        make_folder();
        fd = open_recording();
    }
    open_error = errno;
    if (fd < 0)
        return false;
    reserved = size = lseek(fd, 0, SEEK_END);
    if (futimens(fd, NULL) == 0)
        learn_skew(before);
    return true;
}

int64_t recording_wall_nanos(void)
{
    return clock_nanos(CLOCK_REALTIME) + skew;
}

static bool write_all(const unsigned char *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t more = pwrite(fd, bytes + done, length - done, size + (int64_t)done);
        if (more < 0 && errno != EINTR)
            return false;
        done += more < 0 ? 0 : (size_t)more;
    }
    return fdatasync(fd) == 0 || errno == EINVAL;
}

static void cut_to_size(void)
{
    if (ftruncate(fd, size) == 0)
        reserved = size;
}

int recording_append(const void *bytes, size_t length, bool more_to_come)
{
    if (fd < 0)
        return open_error;
    int64_t before = clock_nanos(CLOCK_REALTIME);
    if (!write_all(bytes, length)) {
        int error = errno;
        cut_to_size();
        return error;
    }
    learn_skew(before);
    size += (int64_t)length;
    if (!more_to_come) {
        cut_to_size();
    } else if (reserved < size + RESERVE_BYTES / 2) {
        /* If this fails or is not supported, the recorder works without a reserve. */
        fallocate(fd, FALLOC_FL_KEEP_SIZE, size, RESERVE_BYTES);
        reserved = size + RESERVE_BYTES;
    }
    return 0;
}

static const char *error_word(int error)
{
    bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
    return full ? "full" : error == ENOENT || error == ESTALE || error == ENOTDIR ? "gone" : "unwritable";
}

static size_t add_escaped(char *name, size_t length, size_t bytes, const char *text)
{
    for (; *text && length + 3 < bytes; text++)
        length += (size_t)sprintf(name + length, strchr("/%", *text) ? "%%%02X" : "%c", *text);
    return length;
}

void recording_add_marker(const char *run, const char *cluster, const char *job, int error, const int *status)
{
    char name[NAME_MAX + 1 - sizeof RECORDING_MARK_SUFFIX], ended[16] = RECORDING_STILL_RUNNING;
    if (status)
        snprintf(ended, sizeof ended, "%d", *status & 0xffff);
    size_t length = (size_t)snprintf(name, sizeof name, "%s+%.32s+%s+%s+", id, run, error_word(error), ended);
    if (*cluster) {
        length = add_escaped(name, length, sizeof name - strlen("%00"), cluster);
        length += (size_t)sprintf(name + length, "%%00");
    }
    add_escaped(name, length, sizeof name, job);
    struct marker marker = {.running = !status}, *more = realloc(markers, (marker_count + 1) * sizeof *markers);
    markers = more ? more : markers;
    if (more && asprintf(&marker.path, "%s/%s" RECORDING_MARK_SUFFIX, folder, name) > 0)
        markers[marker_count++] = marker;
    recording_retry_markers();
}

bool recording_retry_markers(void)
{
    bool missing = false;
    for (struct marker *marker = markers; marker < markers + marker_count; marker++) {
        int made = marker->made ? -1 : sys_open(AT_FDCWD, marker->path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK);
        if (made >= 0) {
            sys_close(made);
            marker->made = true;
        }
        if (marker->running)
            utimensat(AT_FDCWD, marker->path, NULL, AT_SYMLINK_NOFOLLOW);
        missing |= !marker->made;
    }
    return missing;
}

void recording_remove_running_markers(void)
{
    size_t kept = 0;
    for (struct marker *marker = markers; marker < markers + marker_count; marker++) {
        if (marker->running)
            unlink(marker->path);
        if (marker->running || marker->made)
            free(marker->path);
        else
            markers[kept++] = *marker;
    }
    marker_count = kept;
}
