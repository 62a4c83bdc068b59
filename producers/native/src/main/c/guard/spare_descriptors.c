#include "spare_descriptors.h"

#include <sys/resource.h>

#include "common/lock.h"

/* A higher limit is left as it is, since a descriptor above it would make the kernel's table as long. */
enum { MAX_RAISED_LIMIT = 16384 };
/* Below the limit, the guard takes at most one descriptor in this many. */
enum { SHARE = 16 };

static atomic_uint held;

/* Duplicates a descriptor to a number above the soft limit, which stays valid once the limit is back. */
static int duplicate_above_limit(int fd, struct rlimit limit)
{
    struct rlimit raised = {limit.rlim_max < 2 * limit.rlim_cur ? limit.rlim_max : 2 * limit.rlim_cur, limit.rlim_max};
    if (limit.rlim_cur > MAX_RAISED_LIMIT || raised.rlim_cur == limit.rlim_cur ||
        setrlimit(RLIMIT_NOFILE, &raised) != 0)
        return -1;
    int moved = (int)syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, (long)limit.rlim_cur);
    setrlimit(RLIMIT_NOFILE, &limit);
    return moved;
}

int spare_descriptor_from(int fd)
{
    static struct lock lock;
    struct rlimit limit;
    int moved = -1;
    if (lock_take(&lock)) {
        if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && (moved = duplicate_above_limit(fd, limit)) < 0 &&
            held < limit.rlim_cur / SHARE)
            moved = (int)syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, (long)STDERR_FILENO + 1);
        lock_release(&lock);
    }
    sys_close(fd);
    held += moved >= 0;
    return moved;
}

void spare_descriptor_close(int fd)
{
    if (fd < 0)
        return;
    sys_close(fd);
    held--;
}

bool spare_descriptor_counts(int fd)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd < limit.rlim_cur;
}
