/* Writers that the guard must serve or leave alone, under killer.c's clock. */
#include "rows.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

static long *killer(const char *name)
{
    return dlsym(RTLD_DEFAULT, name);
}

static void begin(void)
{
    *killer("set_millis") = 1;
    begin_with(H5P_DEFAULT);
}

/* Ten a second, which is too fast to be bursts. */
static void append_steadily(int count)
{
    for (; count > 0; count--, *killer("set_millis") += 100)
        append(1);
}

CASE(steady)
{
    begin();
    append_steadily(61);
}

/* A flush takes some milliseconds. The pauses last for seconds. */
CASE(bursts)
{
    begin();
    *killer("write_millis") = 10;
    for (int burst = 0; burst < 3; burst++, *killer("set_millis") += 4000)
        append(20);
}

CASE(one_burst)
{
    begin_with(H5P_DEFAULT);
    append(20);
    pause();
}

CASE(flushes_each_burst)
{
    begin();
    for (int burst = 0; burst < 3; burst++, *killer("set_millis") += 60000) {
        append(20);
        H5Fflush(file, H5F_SCOPE_LOCAL);
    }
}

CASE(in_memory)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 4096, 1);
    begin_with(access);
    append(2);
}

static herr_t on_link(hid_t group, const char *name, const H5L_info_t *link, void *unused)
{
    append_steadily(10);
    return 0;
}

CASE(in_callback)
{
    begin();
    CHECK(H5Literate(file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, on_link, NULL) == 0);
    append(1);
}

static void on_signal(int number)
{
    append_steadily(10);
}

CASE(in_signal_handler)
{
    begin();
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    append(1);
}

CASE(in_forked_child)
{
    begin();
    pid_t child = fork();
    if (child == 0) {
        append_steadily(2);
        _exit(0);
    }
    CHECK(status_of(child) == 0);
}

static int complaints;

static herr_t complain(hid_t stack, void *counter)
{
    ++*(int *)counter;
    return 0;
}

/* The job's write fits the chunk cache, so only the guard meets the fault. */
CASE(failing_flush)
{
    begin();
    H5Eset_auto2(H5E_DEFAULT, complain, &complaints);
    *killer("write_error") = EIO;
    *killer("failing_writes") = 100;
    errno = EDOM;
    append(1);
    CHECK(errno == EDOM && H5Eget_num(H5E_DEFAULT) == 0 && complaints == 0);
    *killer("write_error") = 0;
    append_steadily(2);
}

CASE(short_of_room)
{
    begin();
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, RLIM_INFINITY}) == 0);
    append(1);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}) == 0);
    append(1);
}

/* Prints what the job can see of its own errors. */
CASE(failing_calls)
{
    begin();
    H5Eset_auto2(H5E_DEFAULT, complain, &complaints);
    append_steadily(2);
    CHECK(H5Ldelete(file, "absent", H5P_DEFAULT) < 0);
    H5Eprint2(H5E_DEFAULT, stdout);
    CHECK(H5Ldelete(-1, "rows", H5P_DEFAULT) < 0);
    H5Eprint2(H5E_DEFAULT, stdout);
    CHECK(H5Dset_extent(file, &length) < 0);
    H5Eprint2(H5E_DEFAULT, stdout);
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("%d complaints, %d\n", complaints, sigismember(&blocked, SIGTERM));
}

CASE(log_over_quota_from_the_start)
{
    *killer("log_error") = EDQUOT;
    begin();
    append_steadily(20);
}

CASE(log_over_quota_later)
{
    begin();
    append(1);
    *killer("log_error") = EDQUOT;
    append_steadily(20);
}

/* Its own file takes the number that the log had. */
CASE(closes_the_log)
{
    int own = open("own", O_WRONLY | O_CREAT, 0644);
    begin();
    append(1);
    int *hdf5;
    H5Fget_vfd_handle(file, H5P_DEFAULT, (void **)&hdf5);
    for (int fd = *hdf5 + 1; fd < 64; fd++)
        dup2(own, fd);
    append_steadily(20);
}

CASE(maps_its_file)
{
    begin();
    append(1);
    CHECK(mmap(NULL, 64, PROT_WRITE, MAP_SHARED, open("rows.h5", O_RDWR), 0) != MAP_FAILED);
    _exit(0);
}

/* The log of a rewritten megabyte holds the space that the last write needs. */
CASE(needs_the_room_of_the_log)
{
    static char bytes[1 << 20];
    begin();
    hid_t space = H5Screate_simple(1, (hsize_t[]){sizeof bytes}, NULL);
    hid_t field = H5Dcreate2(file, "field", H5T_NATIVE_CHAR, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (int i = 0; i < 3; i++) {
        *killer("write_error") = ENOSPC;
        *killer("failing_writes") = i == 2;
        CHECK(H5Dwrite(field, H5T_NATIVE_CHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes) >= 0);
    }
}

/* Prints how many files it can have open at once. */
CASE(opens_all_it_may)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    char name[32];
    int count = 0;
    do
        sprintf(name, "%d.h5", count++);
    while (H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT) >= 0);
    printf("%d\n", count);
}
