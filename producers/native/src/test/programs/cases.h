/* The frame of a test program: `PROGRAM CASE` runs one function, in the current folder. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s (%m)\n", __LINE__, #condition), _exit(99)))

static const char *wanted;

#define CASE(name)                                                                \
    static void name(void);                                                       \
    __attribute__((constructor)) static void pick_##name(int count, char **words) \
    {                                                                             \
        if (count > 1 && strcmp(wanted = words[1], #name) == 0)                   \
            chosen = name;                                                        \
    }                                                                             \
    static void name(void)

static void (*chosen)(void);

int main(void)
{
    CHECK(chosen && wanted);
    chosen();
    return 0;
}

/* Begins a NetCDF-3 file, the simplest kind of target, with 32 bytes. */
static int new_target(const char *name)
{
    static const char header[32] = "CDF\1";
    int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0644);
    CHECK(write(fd, header, sizeof header) == sizeof header);
    return fd;
}

static inline int status_of(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}
