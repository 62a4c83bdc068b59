/*
 * For pwrite.py. Usage: pwrite FOLDER COUNT STRIDE
 *
 * Makes COUNT writes of 512 bytes to a NetCDF file through libc, and as many to another file by bare system calls,
 * which no preloaded library sees. The two take turns, so that both meet the same machine. Each write is STRIDE blocks
 * after the last. Prints the nanoseconds of this thread's CPU time for one write of each sort.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { BYTES = 512, BLOCKS = 4096, TURN = 1000 };

static long block[BYTES / sizeof(long)];

static double cpu_nanos(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

/* The file's pages are made beforehand, since their cost varies by more than is measured here. */
static int make_file(const char *name)
{
    static const char header[BYTES] = "CDF\1";
    int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
    for (long index = 1; index <= BLOCKS; index++)
        if (syscall(SYS_pwrite64, fd, block, BYTES, index * BYTES) != BYTES)
            err(1, "%s", name);
    if (pwrite(fd, header, BYTES, 0) != BYTES)
        err(1, "%s", name);
    return fd;
}

static double turn(int fd, bool bare, long first, long stride)
{
    double began = cpu_nanos();
    for (long index = first; index < first + TURN; index++) {
        long offset = (1 + index * stride % BLOCKS) * BYTES;
        block[0] = index;
        if ((bare ? syscall(SYS_pwrite64, fd, block, BYTES, offset) : pwrite(fd, block, BYTES, offset)) != BYTES)
            err(1, "cannot write");
    }
    return cpu_nanos() - began;
}

int main(int count, char **arguments)
{
    if (count != 4 || chdir(arguments[1]) != 0)
        errx(2, "usage: pwrite FOLDER COUNT STRIDE");
    long writes = atol(arguments[2]), stride = atol(arguments[3]);
    int seen = make_file("seen.nc"), unseen = make_file("unseen.nc");
    double bare = 0, hooked = 0;
    for (long first = 0; first < writes; first += TURN) {
        bare += turn(unseen, true, first, stride);
        hooked += turn(seen, false, first, stride);
    }
    printf("%f %f\n", bare / writes, hooked / writes);
    return close(seen) != 0;
}
