#include "process.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/container.h"
#include "common/environment.h"
#include "common/journal.h"
#include "common/lock.h"
#include "common/sys.h"
#include "common/text.h"
#include "coverage/coverage_log.h"
#include "coverage/exec_check.h"
#include "guard/guard.h"
#include "launch/container_runtimes.h"
#include "launch/launchers.h"
#include "loader/libc_symbols.h"
#include "posix/descriptors.h"
#include "posix/open_counts.h"
#include "posix/unhooked_writes.h"

struct process process = {.epoch = 1};

static pid_t pid;
static struct lock tables;
static THREAD_LOCAL bool locked_for_fork;

bool process_is_ours(void)
{
    return process.watched && getpid() == pid;
}

bool process_lock(void)
{
    if (lock_take(&tables))
        return true;
    journal_drop();
    return false;
}

void process_unlock(void)
{
    lock_release(&tables);
}

int process_new_handle(void)
{
    static atomic_uint last;
    return (int)(last++ % INT32_MAX) + 1;
}

static void before_fork(void)
{
    KEEP_ERRNO;
    locked_for_fork = lock_take(&tables);
    journal_before_fork();
}

static void in_parent(void)
{
    journal_after_fork(false);
    if (locked_for_fork)
        lock_release(&tables);
}

static void in_child(void)
{
    KEEP_ERRNO;
    pid = getpid();
    process.epoch++;
    journal_after_fork(true);
    lock_release(&tables);
    opens_forget();
    bypass_begin(NULL);
}

void process_exiting(int status, bool flushes)
{
    KEEP_ERRNO;
    if (!process_is_ours())
        return;
    descriptors_leave(status == 0, flushes);
    opens_report_rest();
    bypass_end();
    launchers_end(status);
    if (journal_exists())
        journal_exited(status & 0xff);
}

void process_reaped(int child, int wait_status)
{
    KEEP_ERRNO;
    /* Every shell pipeline that ends early has a writer die of SIGPIPE. */
    if (WIFSIGNALED(wait_status) && (WTERMSIG(wait_status) != SIGPIPE || journal_exists()) && process_is_ours())
        journal_child_ended(child, wait_status);
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    process_exiting(status, true);
}

static const char *setting(const char *name)
{
    const char *value = secure_getenv(name);
    return value ? value : "";
}

static void watch(char *const *arguments)
{
    const char *spool = setting("CHUNKWATCH_SPOOL");
    if (*spool != '/' || !journal_configure(spool, setting("CHUNKWATCH_RUN"), program_invocation_short_name))
        return;
    struct text shared = text_in(process.shared, sizeof process.shared);
    text_add(&shared, setting("CHUNKWATCH_SHARED"));
    process.digests = strcmp(setting("CHUNKWATCH_DIGESTS"), "off") != 0;
    process.placing = strcmp(setting("CHUNKWATCH_PLACING"), "off") != 0;
    guard_configure();
    roll_configure(environ);
    escape_configure(environ);
    launchers_begin(arguments);
    bypass_begin(arguments);
    pid = getpid();
    /* Registered before main, the exit handler runs after the job's own and HDF5's. */
    process.watched = pthread_atfork(before_fork, in_parent, in_child) == 0 && on_exit(at_exit, NULL) == 0;
}

__attribute__((constructor)) static void start(int count, char **arguments)
{
    KEEP_ERRNO;
    (void)count;
    next_find_all();
    /* A `run` keeps a journal of its own. */
    if (strcmp(program_invocation_short_name, RUN_PROGRAM) == 0)
        return;
    container_configure();
    if (launchers_follow(arguments))
        watch(arguments);
    /* Last, so that Apptainer has answered for its rank. */
    runtimes_follow(arguments);
}
