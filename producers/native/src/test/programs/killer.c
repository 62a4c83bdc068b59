/* Preloaded, it lets a test set the monotonic clock, fail writes, and die just before a chosen one. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

long writes_made, fatal_write = -1, set_millis, write_error;

ssize_t pwrite(int fd, const void *bytes, size_t length, off_t offset)
{
    if (writes_made++ == fatal_write)
        raise(SIGKILL);
    if (write_error)
        return errno = (int)write_error, -1;
    return syscall(SYS_pwrite64, fd, bytes, length, offset);
}

ssize_t pwrite64(int fd, const void *bytes, size_t length, off64_t offset) __attribute__((alias("pwrite")));

int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC || !set_millis)
        return (int)syscall(SYS_clock_gettime, clock, now);
    *now = (struct timespec){set_millis / 1000, set_millis % 1000 * 1000000};
    return 0;
}
