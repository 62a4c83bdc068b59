/* What jobs do that could trip up a preloaded library. Each case checks that it was not disturbed. */
#include "cases.h"

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>

static int target;

static void put(long slot)
{
    CHECK(pwrite(target, &slot, sizeof slot, 32 + slot * 8) == sizeof slot);
}

CASE(keeps_errno)
{
    struct stat status;
    errno = EDOM;
    target = new_target("t");
    put(0);
    CHECK(dup2(target, 40) == 40 && close(40) == 0 && fsync(target) == 0 && ftruncate(target, 50) == 0);
    CHECK(close(target) == 0 && rename("t", "u") == 0 && stat("u", &status) == 0 && unlink("u") == 0);
    CHECK(errno == EDOM);
    CHECK(open("missing/0.0", O_RDONLY) == -1 && errno == ENOENT);
    CHECK(write(-1, "", 1) == -1 && errno == EBADF && write(1 << 20, "", 1) == -1 && errno == EBADF);
    char *volatile wild = (char *)8;
    CHECK(open(wild, O_WRONLY | O_TRUNC) == -1 && errno == EFAULT && open(wild, O_RDONLY) == -1 && errno == EFAULT);
    CHECK(unlink(wild) == -1 && errno == EFAULT && rename(wild, wild) == -1 && errno == EFAULT);
    CHECK(write(new_target("t"), wild, 8) == -1 && errno == EFAULT);
}

static int open_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

CASE(keeps_no_descriptor)
{
    int before = open_descriptors();
    target = new_target("t");
    for (long slot = 0; slot < 5000; slot++)
        put(slot);
    close(target);
    CHECK(rename("t", "u") == 0 && open_descriptors() == before);
}

static int is_locked(const char *name)
{
    pid_t child = fork();
    if (child == 0)
        _exit(lockf(open(name, O_WRONLY), F_TEST, 0) != 0);
    return WEXITSTATUS(status_of(child));
}

CASE(keeps_posix_locks)
{
    close(new_target("t"));
    close(new_target("earlier"));
    CHECK(unlink("earlier") == 0);
    int fd = open("t", O_WRONLY);
    CHECK(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0);
    CHECK(pwrite(fd, "x", 1, 20) == 1 && is_locked("t"));
    CHECK(rename("t", "u") == 0 && is_locked("u"));
    CHECK(truncate("u", 30) == 0 && is_locked("u"));
    CHECK(open("u", O_WRONLY | O_TRUNC) >= 0 && is_locked("u"));
}

CASE(keeps_inherited_locks)
{
    if (getenv("LOCKED")) {
        CHECK(rename("t", "u") == 0 && is_locked("u"));
        return;
    }
    CHECK(lockf(new_target("t"), F_LOCK, 0) == 0 && setenv("LOCKED", "", 1) == 0);
    execl("/proc/self/exe", "safety", wanted, NULL);
    CHECK(0);
}

static void *put_many(void *first)
{
    for (long slot = (long)first; slot < 40000; slot += 8)
        put(slot);
    return NULL;
}

CASE(threads)
{
    pthread_t all[8];
    target = new_target("t");
    for (long i = 0; i < 8; i++)
        pthread_create(&all[i], NULL, put_many, (void *)i);
    for (int i = 0; i < 8; i++)
        pthread_join(all[i], NULL);
    close(target);
}

static void *put_for_ever(void *unused)
{
    for (;;)
        put(0);
    return unused;
}

CASE(cancels_threads)
{
    target = new_target("t");
    for (int round = 0; round < 50; round++) {
        pthread_t thread;
        pthread_create(&thread, NULL, put_for_ever, NULL);
        usleep(200);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    }
    close(target);
}

CASE(forks_amid_threads)
{
    pthread_t thread;
    target = new_target("t");
    pthread_create(&thread, NULL, put_for_ever, NULL);
    for (long round = 1; round <= 20; round++) {
        pid_t child = fork();
        if (child == 0) {
            if (round % 2)
                put(round);
            _exit(close(target));
        }
        CHECK(status_of(child) == 0);
    }
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    close(target);
}

CASE(vforks_and_execs)
{
    target = new_target("t");
    pid_t child = vfork();
    if (child == 0) {
        dup2(STDIN_FILENO, target);
        close(target);
        closefrom(3);
        execve("/no/such/program", (char *[]){"", NULL}, environ);
        _exit(5);
    }
    CHECK(WEXITSTATUS(status_of(child)) == 5);
    put(0);
    close(target);
}

CASE(forks_without_handlers)
{
    target = new_target("t");
    pid_t child = _Fork();
    if (child == 0) {
        put(1);
        _exit(close(target));
    }
    CHECK(status_of(child) == 0);
    put(0);
    close(target);
}

CASE(closes_everything)
{
    close(new_target("first"));
    closefrom(0);
    target = new_target("t");
    CHECK(target == 0);
    for (long slot = 0; slot < 5000; slot++)
        put(slot);
    close(target);
}

static volatile sig_atomic_t handled;

static void put_on_signal(int number)
{
    put(number);
    handled++;
}

CASE(writes_in_a_signal_handler)
{
    long slot = 0;
    target = new_target("t");
    signal(SIGALRM, put_on_signal);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    while (handled < 1000)
        put(slot++ % 10);
    signal(SIGALRM, SIG_IGN);
    printf("%ld", 1 + slot + handled);
    close(target);
}

static void *use_little_stack(void *unused)
{
    close(new_target("t"));
    CHECK(rename("t", "u") == 0 && unlink("u") == 0);
    return unused;
}

/* Measures by a pattern how deep the first, journal-making calls go. */
CASE(measures_the_stack)
{
    static _Alignas(4096) char stack[1 << 18];
    pthread_attr_t attributes;
    pthread_t thread;
    size_t untouched[2];
    for (int round = 0; round < 2; round++) {
        memset(stack, 0x5a, sizeof stack);
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, stack, sizeof stack);
        pthread_create(&thread, &attributes, round ? use_little_stack : (void *)getpid, NULL);
        pthread_join(thread, NULL);
        for (untouched[round] = 0; stack[untouched[round]] == 0x5a;)
            untouched[round]++;
    }
    printf("%zu", untouched[0] - untouched[1]);
}

CASE(has_a_file_size_limit)
{
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, RLIM_INFINITY}) == 0);
    target = new_target("t");
    put(0);
    if (getenv("LIFTED")) {
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}) == 0);
        usleep(20000);
        put(1);
    }
    close(target);
}

CASE(calls_a_library_that_is_not_there)
{
    int (*flush)(int64_t, int) = dlsym(RTLD_DEFAULT, "H5Fflush");
    CHECK(flush && flush(1, 0) < 0);
}

CASE(writes_until_killed)
{
    target = new_target("t");
    for (long slot = 0;; slot++)
        put(slot);
}
