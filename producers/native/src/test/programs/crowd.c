/* Threads that share as much of the library as they can, and jobs that pass its limits. */
#include "cases.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum { THREADS = 4, ROUNDS = 150 };

static void in_threads(void *(*work)(void *))
{
    pthread_t all[THREADS];
    for (long i = 0; i < THREADS; i++)
        CHECK(pthread_create(&all[i], NULL, work, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(all[i], NULL) == 0);
}

static void write_file(const char *name)
{
    int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    CHECK(write(fd, "at least sixteen bytes", 22) == 22 && close(fd) == 0);
}

static void *churn_targets(void *thread)
{
    char name[32], moved[32];
    sprintf(name, "t%ld", (long)thread);
    sprintf(moved, "u%ld", (long)thread);
    for (int round = 0; round < ROUNDS; round++) {
        int own = new_target(name), copy = dup(own), common = open("common", O_RDWR);
        CHECK(pwrite(common, "x", 1, 40 + (long)thread) == 1 && close(common) == 0);
        CHECK(close(own) == 0 && rename(name, moved) == 0 && write(copy, "x", 1) == 1 && close(copy) == 0);
        CHECK(truncate(moved, 8) == 0 && unlink(moved) == 0);
    }
    return NULL;
}

CASE(churns_targets)
{
    close(new_target("common"));
    in_threads(churn_targets);
}

static void *churn_chunks(void *thread)
{
    char key[32], staged[32], bytes[32];
    for (int round = 0; round < ROUNDS; round++) {
        sprintf(key, "s/%d", round % 3);
        sprintf(staged, "s/%ld.partial", (long)thread);
        int fd = open(key, O_RDONLY);
        CHECK(fd < 0 || (read(fd, bytes, sizeof bytes) >= 0 && close(fd) == 0));
        write_file(round % 2 ? key : staged);
        CHECK(round % 2 || rename(staged, key) == 0);
    }
    return NULL;
}

CASE(churns_chunks)
{
    CHECK(mkdir("s", 0755) == 0);
    write_file("s/.zarray");
    in_threads(churn_chunks);
}

static pthread_barrier_t together;
static int shared_fd;

static void *write_first(void *thread)
{
    for (int round = 0; round < ROUNDS; round++) {
        if (!thread)
            shared_fd = open("t", O_RDWR | O_CREAT | O_TRUNC, 0644);
        pthread_barrier_wait(&together);
        CHECK(pwrite(shared_fd, "CDF\1 and more", 13, 0) == 13);
        pthread_barrier_wait(&together);
        if (!thread)
            close(shared_fd);
    }
    return NULL;
}

CASE(races_to_the_first_write)
{
    pthread_barrier_init(&together, NULL, THREADS);
    in_threads(write_first);
}

/* Goes down to a folder whose path has this many bytes. */
static void descend_to(size_t bytes)
{
    char name[256];
    for (size_t now = strlen(getcwd(NULL, 0)); now < bytes;) {
        size_t length = bytes - now > 250 ? 200 : bytes - now - 1;
        memset(name, 'd', length);
        name[length] = '\0';
        CHECK(mkdir(name, 0755) == 0 && chdir(name) == 0);
        now += 1 + length;
    }
}

/* The paths that it writes have $BYTES bytes. */
CASE(has_a_long_target)
{
    descend_to(strtoul(getenv("BYTES"), NULL, 10) - strlen("/t"));
    close(new_target("t"));
}

CASE(has_a_long_chunk)
{
    descend_to(strtoul(getenv("BYTES"), NULL, 10) - strlen("/0.0.0.0.0.0"));
    write_file(".zarray");
    write_file("0.0.0.0.0.0");
}

CASE(opens_many_targets)
{
    char name[32];
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    for (int i = 0; i < 16384 + 3; i++) {
        sprintf(name, "t%d", i);
        new_target(name);
        /* Those that are deleted still count, and leave the test nothing to clear away. */
        CHECK(unlink(name) == 0);
    }
}

static char *volatile lent;

static void *scribble(void *unused)
{
    lent[0] = 'x';
    return unused;
}

/*
 * Has the library digest more bytes than there are, while another thread changes them. The write
 * itself is hidden from the sanitizer, so a report can only come from the library's own code.
 */
CASE(misleads_the_library)
{
    pthread_t thread;
    int fd = new_target("t");
    lent = calloc(1, 8);
    pthread_create(&thread, NULL, scribble, NULL);
    CHECK(pwritev2(fd, &(struct iovec){lent, 9}, 1, 32, 0) == 9);
    pthread_join(thread, NULL);
}
