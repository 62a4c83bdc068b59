#include "shared_memory.h"

#include <stdatomic.h>
#include <sys/resource.h>

#include "sys.h"

static _Atomic int64_t mapped;

/* Allocates real blocks. With a sparse file on a full disk, a store to the mapping would kill the job with SIGBUS. */
static bool is_allocated(int fd, size_t bytes, bool allocate)
{
    struct stat status;
    struct rlimit limit;
    if (!sys_fstat(fd, &status) || !S_ISREG(status.st_mode))
        return false;
    if (status.st_size >= (off_t)bytes && status.st_blocks * 512 >= (off_t)bytes)
        return true;
    /* Growing a file past this limit raises SIGXFSZ. */
    return allocate && getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= bytes &&
           syscall(SYS_fallocate, fd, 0, 0L, bytes) == 0;
}

void *shared_memory_map(struct shared_memory *memory, const char *path, bool allocate)
{
    if (memory->at)
        return memory->at;
    KEEP_ERRNO;
    int create = allocate && !memory->must_exist ? O_CREAT : 0;
    int fd = sys_open(AT_FDCWD, path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | create);
    if (fd < 0)
        return NULL;
    void *at = is_allocated(fd, memory->bytes, allocate) ? sys_map(fd, memory->bytes) : NULL, *none = NULL;
    sys_close(fd);
    if (at && atomic_compare_exchange_strong(&memory->at, &none, at))
        mapped += (int64_t)memory->bytes;
    else if (at)
        sys_unmap(at, memory->bytes);
    return memory->at;
}

int64_t shared_memory_bytes(void)
{
    return mapped;
}
