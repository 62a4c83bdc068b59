/*
 * Preloaded, it lets a test set the monotonic clock, fail writes, and die just before a chosen system call that changes
 * a file. That includes the calls that capture makes for the rollback log and for a restore.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

long writes_made, fatal_write = -1, set_millis, write_millis, write_error, failing_writes, log_error;

long syscall(long number, ...)
{
    static long (*real)(long, ...);
    long a[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        a[i] = va_arg(arguments, long);
    va_end(arguments);
    real = real ? real : dlsym(RTLD_NEXT, "syscall");
    int changes = number == SYS_pwrite64 || number == SYS_ftruncate || number == SYS_renameat ||
                  number == SYS_unlinkat || (number == SYS_write && a[0] > STDERR_FILENO);
    if (changes && writes_made++ == fatal_write)
        raise(SIGKILL);
    if (number == SYS_pwrite64 && log_error && a[5] != SYS_pwrite64)
        return errno = (int)log_error, -1;
    return real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* The last argument tells the job's writes from capture's. */
ssize_t pwrite(int fd, const void *bytes, size_t length, off_t offset)
{
    if (write_error && failing_writes-- > 0)
        return errno = (int)write_error, -1;
    set_millis += set_millis ? write_millis : 0;
    return syscall(SYS_pwrite64, (long)fd, bytes, length, offset, 0L, (long)SYS_pwrite64);
}

ssize_t write(int fd, const void *bytes, size_t length)
{
    return syscall(SYS_write, (long)fd, bytes, length);
}

int ftruncate(int fd, off_t length)
{
    return (int)syscall(SYS_ftruncate, fd, length);
}

ssize_t pwrite64(int fd, const void *bytes, size_t length, off64_t offset) __attribute__((alias("pwrite")));
int ftruncate64(int fd, off64_t length) __attribute__((alias("ftruncate")));

int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC || !set_millis)
        return (int)syscall(SYS_clock_gettime, clock, now);
    *now = (struct timespec){set_millis / 1000, set_millis % 1000 * 1000000};
    return 0;
}
