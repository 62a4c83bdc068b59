#include "signature_probe.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/sys.h"
#include "core/paths.h"
#include "descriptor_table.h"

/* Limits a probe to one read. A larger user block hides a target. */
enum { MAX_USER_BLOCK_BYTES = 4096, MIN_TARGET_BYTES = 8, MIN_OFFLINE_AGE_SECONDS = 3600 };

/* Indexed by a hash of the inode. A false positive only costs a search of the descriptors. */
static atomic_bool may_be_locked[4093];

static void mark_possibly_locked(int fd)
{
    KEEP_ERRNO;
    struct stat status;
    if (sys_fstat(fd, &status) && S_ISREG(status.st_mode))
        may_be_locked[status.st_ino % COUNT(may_be_locked)] = true;
}

/*
 * Counts the lock calls of each descriptor. Its file is looked up only when a probe needs to know, as MPI-IO may lock
 * for every write. If the descriptor has been closed by then, so have its locks.
 */
static struct lock_calls {
    atomic_uint made, marked;
} lock_calls[1024];

void probe_expect_lock(int fd)
{
    if ((unsigned)fd < COUNT(lock_calls))
        lock_calls[fd].made++;
    else
        mark_possibly_locked(fd);
}

static void mark_files_of_lock_calls(void)
{
    for (size_t fd = 0; fd < COUNT(lock_calls); fd++) {
        unsigned made = lock_calls[fd].made;
        if (made != lock_calls[fd].marked) {
            mark_possibly_locked((int)fd);
            lock_calls[fd].marked = made;
        }
    }
}

static bool each_descriptor(bool (*visit)(const char *number, void *context), void *context)
{
    int folder = sys_open(AT_FDCWD, "/proc/self/fd", O_RDONLY | O_DIRECTORY);
    if (folder < 0)
        return false;
    each_name(folder, visit, context);
    sys_close(folder);
    return true;
}

static bool mark_if_inherited(const char *number, void *unused)
{
    (void)unused;
    const struct descriptor *entry = descriptor(atoi(number));
    if (!entry || !(entry->flags & OPENED_BY_NAME))
        mark_possibly_locked(atoi(number));
    return true;
}

struct search {
    const struct stat *wanted;
    bool is_open;
    int readable;
};

static bool compare(const char *number, void *context)
{
    struct search *search = context;
    struct stat status;
    int fd = atoi(number);
    if (sys_fstat(fd, &status) && status.st_ino == search->wanted->st_ino && status.st_dev == search->wanted->st_dev) {
        search->is_open = true;
        if ((syscall(SYS_fcntl, fd, F_GETFL) & (O_WRONLY | O_PATH)) == 0)
            search->readable = fd;
    }
    return search->readable < 0;
}

/* Such a file is not probed: reading a file that has been migrated to tape would recall it. */
static bool looks_offline(const struct stat *status)
{
    return status->st_blocks <= 1 && status->st_size > MAX_USER_BLOCK_BYTES &&
           clock_nanos(CLOCK_REALTIME) / SECOND - status->st_mtime > MIN_OFFLINE_AGE_SECONDS;
}

struct signature signature_in_head(int fd)
{
    _Static_assert(MAX_USER_BLOCK_BYTES <= PATH_MAX, "a borrowed path must hold the block");
    char *block BORROWED = path_borrow();
    char rest[SIGNATURE_HEAD_BYTES - MAX_USER_BLOCK_BYTES] = {0};
    struct iovec parts[] = {{block, MAX_USER_BLOCK_BYTES}, {rest, sizeof rest}};
    long length = block ? syscall(SYS_preadv, fd, parts, (long)COUNT(parts), 0L, 0L) : 0;
    size_t in_rest = length > MAX_USER_BLOCK_BYTES ? (size_t)length - MAX_USER_BLOCK_BYTES : 0;
    struct signature found = signature_in_bytes(block, length > 0 ? (size_t)length - in_rest : 0, 0);
    return found.format != FORMAT_UNKNOWN ? found : signature_in_bytes(rest, in_rest, MAX_USER_BLOCK_BYTES);
}

struct signature probe_signature(int folder, const char *name, const struct stat *status)
{
    static atomic_bool knows_inherited_locks;
    struct signature found = {FORMAT_UNKNOWN, 0};
    if (!S_ISREG(status->st_mode) || status->st_size < MIN_TARGET_BYTES || looks_offline(status))
        return found;
    /* Locks survive exec, so any file that this program did not open itself may be locked. */
    if (!knows_inherited_locks && !each_descriptor(mark_if_inherited, NULL))
        return found;
    knows_inherited_locks = true;
    mark_files_of_lock_calls();

    struct search search = {status, false, -1};
    if (may_be_locked[status->st_ino % COUNT(may_be_locked)] && (!each_descriptor(compare, &search) || search.is_open))
        return search.readable < 0 ? found : signature_in_head(search.readable);

    int fd = sys_open(folder, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOATIME);
    if (fd < 0 && errno == EPERM)
        fd = sys_open(folder, name, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0) {
        found = signature_in_head(fd);
        sys_close(fd);
    }
    return found;
}
