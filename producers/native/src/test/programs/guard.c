/* Writers that the guard must serve or leave alone, under killer.c's clock. Each writes rows.h5. */
#include "cases.h"

#include <dlfcn.h>
#include <hdf5.h>
#include <signal.h>
#include <sys/resource.h>

static hid_t file, dataset;
static hsize_t length;

static void pass(long millis)
{
    *(long *)dlsym(RTLD_DEFAULT, "set_millis") += millis;
}

static void begin_with(hid_t access)
{
    pass(1);
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(layout, 1, (hsize_t[]){1024});
    file = H5Fcreate("rows.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(1, &length, (hsize_t[]){H5S_UNLIMITED});
    CHECK((dataset = H5Dcreate2(file, "rows", H5T_NATIVE_INT, space, H5P_DEFAULT, layout, H5P_DEFAULT)) >= 0);
}

static void append(void)
{
    hsize_t start = length++, one = 1;
    CHECK(H5Dset_extent(dataset, &length) >= 0);
    hid_t space = H5Dget_space(dataset), memory = H5Screate_simple(1, &one, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &one, NULL);
    CHECK(H5Dwrite(dataset, H5T_NATIVE_INT, memory, space, H5P_DEFAULT, &(int){7}) >= 0);
}

static void append_each_second(int seconds)
{
    for (int i = 0; i < seconds; i++, pass(1000))
        append();
}

CASE(steady)
{
    begin_with(H5P_DEFAULT);
    append_each_second(61);
}

CASE(in_memory)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 4096, 1);
    begin_with(access);
    append_each_second(2);
}

static herr_t on_link(hid_t group, const char *name, const H5L_info_t *link, void *unused)
{
    append_each_second(10);
    return 0;
}

CASE(in_callback)
{
    begin_with(H5P_DEFAULT);
    CHECK(H5Literate(file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, on_link, NULL) == 0);
    append();
}

static void on_signal(int number)
{
    append_each_second(10);
}

CASE(in_signal_handler)
{
    begin_with(H5P_DEFAULT);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    append();
}

CASE(in_forked_child)
{
    begin_with(H5P_DEFAULT);
    pass(1);
    pid_t child = fork();
    if (child == 0) {
        append_each_second(2);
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
    begin_with(H5P_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, complain, &complaints);
    long *write_error = dlsym(RTLD_DEFAULT, "write_error");
    *write_error = EIO;
    errno = EDOM;
    append();
    CHECK(errno == EDOM && H5Eget_num(H5E_DEFAULT) == 0 && complaints == 0);
    *write_error = 0;
    append_each_second(2);
}

CASE(short_of_room)
{
    begin_with(H5P_DEFAULT);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, RLIM_INFINITY}) == 0);
    append();
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}) == 0);
    append();
}

/* Prints what the job can see of its own errors. */
CASE(failing_calls)
{
    begin_with(H5P_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, complain, &complaints);
    append();
    append();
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
