/* System calls made directly: no hook sees them, and none is a cancellation point. */
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

_Static_assert(sizeof(long) == 8, "only on 64-bit Linux are libc's structures the kernel's own");

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

/* Keeps the rare case out of the straight line. After a system call, each jump that is taken costs nanoseconds. */
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* Uses the initial-exec model. The others may call malloc on first use, which a signal handler must not. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

static inline void restore_errno(const int *kept)
{
    errno = *kept;
}

/* Restores errno to its present value when the enclosing block ends. */
#define KEEP_ERRNO const int kept_errno __attribute__((cleanup(restore_errno))) = errno

static inline int sys_open(int folder, const char *path, int flags)
{
    return (int)syscall(SYS_openat, folder, path, flags | O_CLOEXEC, 0600);
}

static inline void sys_close(int fd)
{
    syscall(SYS_close, fd);
}

static inline ssize_t sys_pread(int fd, void *buffer, size_t bytes, int64_t offset)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    /* A sanitizer does not see what the kernel writes. */
    __builtin_memset(buffer, 0, bytes);
#endif
    return syscall(SYS_pread64, fd, buffer, bytes, offset);
}

static inline bool sys_stat(int folder, const char *path, struct stat *status, int flags)
{
    return syscall(SYS_newfstatat, folder, path, status, flags | AT_NO_AUTOMOUNT) == 0;
}

static inline bool sys_fstat(int fd, struct stat *status)
{
    return syscall(SYS_fstat, fd, status) == 0;
}

static inline bool sys_exists(const char *path)
{
    struct stat status;
    return sys_stat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW);
}

static inline int64_t sys_position(int fd)
{
    return syscall(SYS_lseek, fd, 0L, SEEK_CUR);
}

/* Maps a file as shared memory or, if fd is -1, private zeroed memory. Returns NULL on failure. */
static inline void *sys_map(int fd, size_t bytes)
{
    long flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    long at = syscall(SYS_mmap, NULL, bytes, (long)(PROT_READ | PROT_WRITE), flags, (long)fd, 0L);
    return at == -1 ? NULL : (void *)at;
}

static inline void sys_unmap(void *at, size_t bytes)
{
    syscall(SYS_munmap, at, bytes);
}

/* For less than a second. A signal may end it early. */
static inline void sys_sleep(int64_t nanos)
{
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = nanos}, NULL);
}

static inline int64_t clock_nanos(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static inline int64_t monotonic_nanos(void)
{
    return clock_nanos(CLOCK_MONOTONIC);
}
