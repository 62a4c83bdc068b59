#include "data_actions.h"

#include "common/sys.h"
#include "formats/signature.h"
#include "host_paths.h"
#include "mounts.h"
#include "open_files.h"
#include "paths.h"

/* Old versions of HDF5 left this flag and STATUS_WRITING set in cleanly closed files. */
enum { STATUS_CONSISTENT = 2 };

/* The versions that this process has read. A later one may evict an earlier one. */
static _Atomic uint64_t read_versions[251];

/* `root` and `array_end` are 0 for a file. */
static void report(enum data_action action, const char *path, size_t root, size_t array_end, int64_t bytes, int64_t age)
{
    char *target BORROWED = path_copy(path, root ? root : strlen(path));
    size_t start = root + (array_end > root);
    char *array BORROWED = path_copy(path + start, array_end - start);
    char *held BORROWED = NULL;
    const char *outside = target && array ? host_path(target, &held) : NULL;
    if (outside && !is_excluded(target))
        journal_data_noted(action, is_shared(target), outside, array, bytes, age);
}

void data_action_on_file(enum data_action action, const char *path, int64_t age)
{
    report(action, path, 0, 0, 0, age);
}

void data_action_on_array(enum data_action action, const char *path, size_t root, size_t array, int64_t age)
{
    report(action, path, root, array, 0, age);
}

void data_variable_unfinished(const char *path, const char *variable, int64_t written)
{
    char *joined BORROWED = path_join(path, variable);
    if (joined)
        report(DATA_ACTION_LEFT_UNFINISHED, joined, strlen(path), strlen(joined), written, 0);
}

void data_source_opened(int fd)
{
    struct stat status;
    if (sys_fstat(fd, &status)) {
        uint64_t version = (uint64_t)file_version(&status);
        read_versions[version % COUNT(read_versions)] = version;
    }
}

bool data_was_read(const struct stat *status)
{
    uint64_t version = (uint64_t)file_version(status);
    return read_versions[version % COUNT(read_versions)] == version;
}

static bool is_unclosed(int fd, int64_t length)
{
    unsigned char head[36];
    struct signature signature = signature_in_file(fd, length);
    if (signature.format != FORMAT_HDF5 || sys_pread(fd, head, sizeof head, signature.offset) != sizeof head)
        return false;
    bool is_old_and_closed = head[8] < 2 && head[20] & STATUS_CONSISTENT;
    return superblock_status(head, sizeof head) > 0 && !is_old_and_closed;
}

void data_file_reopened(int fd, const struct stat *status)
{
    char *path BORROWED = is_unclosed(fd, status->st_size) ? path_of_descriptor(fd) : NULL;
    if (path)
        report(DATA_ACTION_REOPENED_UNCLOSED, path, 0, 0, status->st_size, 0);
}

void data_file_discarded(const char *path, const struct stat *status)
{
    report(DATA_ACTION_DISCARDED, path, 0, 0, status->st_size, 0);
    if (data_was_read(status))
        data_action_on_file(DATA_ACTION_SOURCE_DISCARDED, path, 0);
}
