/* Every way in which a program can change a target. */
#include "cases.h"

#include <aio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <time.h>

CASE(every_form)
{
    int fd = new_target("t");
    struct iovec parts[] = {{"abc", 3}, {"", 0}, {"defgh", 5}};
    CHECK(writev(fd, parts, 3) == 8);
    CHECK(pwrite(fd, "ijkl", 4, 40) == 4);
    CHECK(pwrite64(fd, "mnop", 4, 44) == 4);
    CHECK(pwritev(fd, parts, 3, 48) == 8);
    CHECK(lseek(fd, 56, SEEK_SET) == 56 && pwritev2(fd, parts, 3, -1, 0) == 8);
    CHECK(ftruncate(fd, 64) == 0);
    close(fd);
}

CASE(every_length)
{
    static unsigned char bytes[40000];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)random();
    int fd = new_target("t");
    for (int length = 1; length < 39000; length += length < 1100 ? 1 : 997)
        CHECK(write(fd, bytes + length % 13, length) == length);
    close(fd);
}

static int filled_target(void)
{
    static char bytes[8192 - 32] = {1, 2, 3};
    int fd = new_target("t");
    memset(bytes, 'x', sizeof bytes);
    CHECK(write(fd, bytes, sizeof bytes) == sizeof bytes);
    return fd;
}

static int other_bytes(void)
{
    int fd = open("source", O_RDWR | O_CREAT, 0644);
    CHECK(pwrite(fd, "other bytes", 11, 0) == 11);
    return fd;
}

CASE(by_mmap)
{
    int fd = filled_target();
    char *bytes = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(pwrite(fd, "later", 5, 100) == 5);
    bytes[101] = bytes[5000] = '!';
}

CASE(by_copy_file_range)
{
    CHECK(copy_file_range(other_bytes(), NULL, filled_target(), &(off_t){100}, 11, 0) == 11);
}

CASE(by_sendfile)
{
    int fd = filled_target();
    CHECK(lseek(fd, 100, SEEK_SET) == 100 && sendfile(fd, other_bytes(), NULL, 11) == 11);
}

CASE(by_splice)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], "piped", 5) == 5);
    CHECK(splice(ends[0], NULL, filled_target(), &(off_t){100}, 5, 0) == 5);
}

CASE(by_aio)
{
    struct aiocb request = {.aio_fildes = filled_target(), .aio_buf = "queued", .aio_nbytes = 6, .aio_offset = 100};
    CHECK(aio_write(&request) == 0);
    CHECK(aio_suspend((const struct aiocb *[]){&request}, 1, NULL) == 0);
}

CASE(by_punching)
{
    CHECK(fallocate(filled_target(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 4096, 4096) == 0);
}

CASE(by_putc)
{
    close(filled_target());
    FILE *stream = fopen("t", "r+");
    CHECK(fseek(stream, 100, SEEK_SET) == 0 && putc('!', stream) == '!');
}

CASE(by_fdopen)
{
    FILE *stream = fdopen(filled_target(), "w");
    CHECK(fseek(stream, 100, SEEK_SET) == 0 && fprintf(stream, "%d", 42) == 2 && fclose(stream) == 0);
}

CASE(by_an_early_duplicate)
{
    int fd = open("t", O_RDWR | O_CREAT, 0644), copy = dup(fd);
    CHECK(pwrite(copy, "plain", 5, 200) == 5);
    CHECK(write(fd, "CDF\1 and a few bytes more", 25) == 25);
    CHECK(pwrite(copy, "!", 1, 10) == 1);
}

/* Prints the clock before each write. Every hundredth follows a pause. */
CASE(timed_series)
{
    int fd = new_target("t");
    for (int index = 1; index <= 300; index++) {
        struct timespec now;
        if (index % 100 == 0)
            usleep(50000);
        clock_gettime(CLOCK_MONOTONIC, &now);
        printf("%lld\n", now.tv_sec * 1000000000LL + now.tv_nsec);
        CHECK(pwrite(fd, &index, sizeof index, 32 + index * sizeof index) == sizeof index);
    }
}

CASE(duplicates)
{
    int fd = new_target("t"), second = dup(fd), third = fcntl(fd, F_DUPFD_CLOEXEC, 50);
    CHECK(dup3(fd, 60, O_CLOEXEC) == 60 && dup2(fd, 61) == 61 && dup2(fd, -2) == -1);
    close(fd), close(second), close(third), close(60);
    CHECK(write(61, "last", 4) == 4);
    close(61);
}

CASE(stream_left_to_exit)
{
    CHECK(fwrite("CDF\2 in a buffer", 16, 1, fopen("t", "w")) == 1);
}

CASE(stream_lost_to_underscore_exit)
{
    stream_left_to_exit();
    _exit(0);
}

CASE(never_closed)
{
    new_target("t");
}

CASE(closed_in_passing)
{
    new_target("t");
    CHECK(close_range(3, ~0u, 0) == 0);
}

CASE(unlinked_while_open)
{
    int fd = new_target("t");
    CHECK(unlink("t") == 0 && write(fd, "more", 4) == 4);
    close(fd);
}

CASE(truncated_by_name)
{
    close(new_target("t"));
    CHECK(truncate("t", 10) == 0 && truncate("t", 0) == 0);
}

/* Under bad_server.c. */
CASE(meets_late_errors)
{
    int fd = new_target("t");
    CHECK(fsync(fd) == -1 && errno == EIO);
    CHECK(close(fd) == -1 && errno == EDQUOT);
    CHECK(rename("t", "u") == -1 && errno == ESTALE);
}

#define EXIT_CASE(name, call)   \
    CASE(name)                  \
    {                           \
        close(new_target("t")); \
        call(7);                \
    }

EXIT_CASE(leaves_by_exit, exit)
EXIT_CASE(leaves_by__exit, _exit)
EXIT_CASE(leaves_by__Exit, _Exit)
EXIT_CASE(leaves_by_quick_exit, quick_exit)

static pid_t child_that_raises(int number)
{
    pid_t child = fork();
    if (child == 0) {
        signal(number, SIG_DFL);
        _exit(number ? raise(number) : 3);
    }
    return child;
}

CASE(reaps_ordinary_children)
{
    status_of(child_that_raises(0));
    status_of(child_that_raises(SIGPIPE));
}

CASE(reaps_killed_children)
{
    siginfo_t details;
    CHECK(child_that_raises(SIGKILL) == wait(NULL));
    CHECK(wait4(child_that_raises(SIGTERM), NULL, 0, NULL) > 0);
    CHECK(waitid(P_PID, child_that_raises(SIGUSR1), &details, WEXITED) == 0);
}
