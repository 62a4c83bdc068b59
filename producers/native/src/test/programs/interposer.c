/* A profiler in the manner of Darshan: it counts calls, passes them on, and reports at exit. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

static int writes, dataset_writes;

ssize_t pwrite(int fd, const void *bytes, size_t length, off_t offset)
{
    writes++;
    return ((__typeof__(&pwrite))dlsym(RTLD_NEXT, "pwrite"))(fd, bytes, length, offset);
}

int H5Dwrite(int64_t dataset, int64_t type, int64_t memory, int64_t file, int64_t transfer, const void *data)
{
    dataset_writes++;
    return ((__typeof__(&H5Dwrite))dlsym(RTLD_NEXT, "H5Dwrite"))(dataset, type, memory, file, transfer, data);
}

__attribute__((destructor)) static void report(void)
{
    if (dataset_writes)
        printf("%d pwrite, %d H5Dwrite\n", writes, dataset_writes);
}
