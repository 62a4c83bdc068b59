#include "process.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/journal.h"
#include "common/lock.h"
#include "common/sys.h"
#include "common/text.h"
#include "coverage/coverage_log.h"
#include "coverage/exclusions.h"
#include "coverage/harmless_programs.h"
#include "plain_names.h"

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
    NOTIFY_MODULES(forking);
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
    NOTIFY_MODULES(forked);
}

void process_exiting(int status, bool flushes)
{
    KEEP_ERRNO;
    if (!process_is_ours())
        return;
    NOTIFY_MODULES(exiting, status, flushes);
    if (journal_exists())
        journal_exited(status & 0xff);
}

void process_reaped(int child, int wait_status)
{
    KEEP_ERRNO;
    /* A SIGPIPE alone does not start a journal: every shell pipeline that ends early has a process die of it. */
    if (WIFSIGNALED(wait_status) && (WTERMSIG(wait_status) != SIGPIPE || journal_exists()) && process_is_ours())
        journal_child_ended(child, wait_status);
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    process_exiting(status, true);
}

const char *process_setting(const char *name)
{
    const char *value = secure_getenv(name);
    return value ? value : "";
}

void process_start(const struct module *const *modules, size_t count, char *const *arguments)
{
    const char *spool = process_setting("CHUNKWATCH_SPOOL");
    if (*spool != '/' || !journal_configure(spool, process_setting("CHUNKWATCH_RUN"), program_invocation_short_name))
        return;
    struct text shared = text_in(process.shared, sizeof process.shared);
    text_add(&shared, process_setting("CHUNKWATCH_SHARED"));
    process.digests = strcmp(process_setting("CHUNKWATCH_DIGESTS"), "off") != 0;
    plain_names_configure(spool, process_setting("CHUNKWATCH_RUN"));
    coverage_log_configure(environ);
    harmless_programs_configure(environ);
    exclusions_configure(environ);
    bool is_excluded = exclusions_enter_program(arguments);
    for (size_t i = 0; i < count; i++)
        if (!is_excluded || modules[i]->starts_when_excluded)
            module_register(modules[i], arguments);
    if (is_excluded)
        return;
    pid = getpid();
    /* The exit handler is registered before main, so it runs after the job's own handlers and HDF5's. */
    process.watched = pthread_atfork(before_fork, in_parent, in_child) == 0 && on_exit(at_exit, NULL) == 0;
}
