/*
 * The parts of capture.py that Python's own overhead would distort.
 *
 *   capture write FILE BYTES COUNT   makes an empty NetCDF-3 file, and adds COUNT pwrites of BYTES each
 *   capture time COMMAND...          prints the seconds that COMMAND takes, and 1 if under capture or else 0
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int write_blocks(const char *path, long bytes, long count)
{
    static const char header[32] = "CDF\1";
    char *block = malloc(bytes);
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (!block || fd < 0 || pwrite(fd, header, sizeof header, 0) != sizeof header)
        err(1, "%s", path);
    memset(block, 'x', bytes);
    for (long i = 1; i <= count; i++)
        if (pwrite(fd, block, bytes, i * bytes) != bytes)
            err(1, "%s", path);
    free(block);
    return close(fd) != 0;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static int time_command(char **command)
{
    pid_t child;
    int status;
    double start = seconds();
    if (posix_spawnp(&child, command[0], NULL, NULL, command, environ) != 0 || waitpid(child, &status, 0) != child)
        errx(1, "cannot run %s", command[0]);
    double elapsed = seconds() - start;
    printf("%.9f %d\n", elapsed, dlsym(RTLD_DEFAULT, "chunkwatch_rewrites") != NULL);
    return status != 0;
}

int main(int count, char **arguments)
{
    if (count == 5 && strcmp(arguments[1], "write") == 0)
        return write_blocks(arguments[2], atol(arguments[3]), atol(arguments[4]));
    if (count > 2 && strcmp(arguments[1], "time") == 0)
        return time_command(arguments + 2);
    errx(2, "usage: capture write FILE BYTES COUNT, or capture time COMMAND...");
}
