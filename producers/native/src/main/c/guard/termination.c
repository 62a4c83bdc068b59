#include "termination.h"

#include <pthread.h>

#include "call_stack.h"
#include "commits.h"
#include "common/sys.h"
#include "core/process.h"
#include "pause_watcher.h"
#include "thread_stops.h"

#define RETRY_NANOS (20 * MILLISECOND)
/* After this long, whole steps are committed even together with a part of the next. */
#define LAST_CHANCE_NANOS (2500 * MILLISECOND)
#define MAX_WAIT_NANOS (3 * SECOND)
/* A flush that has begun gets longer. If it is cut short, the file is restored to the commit before. */
#define MAX_FLUSH_NANOS (10 * SECOND)

static atomic_bool is_decided, is_trying;
static _Atomic int64_t received_at;
static atomic_int timer = -1;

static void die(void)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGTERM);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), SIGTERM);
}

void termination_die_if_pending(void)
{
    if (received_at && process_is_ours())
        die();
}

void termination_die_if_finished(void)
{
    if (received_at && !commits_are_unfinished())
        termination_die_if_pending();
}

/* Has the kernel send the signal again soon. That also ends a flush that hangs. */
static bool send_again_soon(void)
{
    int made;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGTERM};
    if (timer < 0 && syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &made) == 0)
        timer = made;
    return syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_nsec = RETRY_NANOS}, NULL) == 0;
}

static void commit_from_handler(bool is_at_rest)
{
    if (commit_is_under_way() || !is_at_rest || !commits_are_needed(false))
        return;
    enum stop_result others = threads_stop(pause_watcher_thread());
    if (others != SOME_BUSY)
        commit_those_needed(others == SOME_SILENT);
    termination_die_if_finished();
    threads_resume();
}

static void handle(const siginfo_t *signal, bool is_at_rest)
{
    if (thread_answer_stop(signal, is_at_rest))
        return;
    int64_t now = monotonic_nanos();
    atomic_compare_exchange_strong(&received_at, &(int64_t){0}, now);
    int64_t waited = now - received_at;
    if (!commits_are_unfinished() || waited > (commit_is_under_way() ? MAX_FLUSH_NANOS : MAX_WAIT_NANOS) ||
        !send_again_soon())
        die();
    commits_set_urgency(waited > LAST_CHANCE_NANOS ? LAST_CHANCE : TERMINATING);
    if (atomic_exchange(&is_trying, true))
        return;
    commit_from_handler(is_at_rest);
    is_trying = false;
}

/* A thread whose sleep the signal has ended stays in here, or the job would do now what it meant to do later. */
static void on_sigterm(int number, siginfo_t *signal, void *context)
{
    static THREAD_LOCAL int depth;
    static THREAD_LOCAL bool is_held_at_rest;
    (void)number;
    KEEP_ERRNO;
    if (!process_is_ours())
        die();
    bool is_at_rest = ++depth == 1 ? stack_is_at_rest(context) : depth == 2 && is_held_at_rest;
    handle(signal, is_at_rest);
    if (depth == 1 && stack_was_woken(context)) {
        for (is_held_at_rest = is_at_rest; monotonic_nanos() - received_at < MAX_FLUSH_NANOS;)
            sys_sleep(RETRY_NANOS);
        die();
    }
    depth--;
}

void termination_arm(void)
{
    if (is_decided)
        return;
    KEEP_ERRNO;
    struct sigaction own = {.sa_sigaction = on_sigterm, .sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER}, old;
    /* The default action does not end a container's first process. The second test catches a race with the job. */
    if (getpid() != 1 && sigaction(SIGTERM, NULL, &old) == 0 && old.sa_handler == SIG_DFL &&
        sigaction(SIGTERM, &own, &old) == 0 && old.sa_handler != SIG_DFL)
        sigaction(SIGTERM, &old, NULL);
    is_decided = true;
}

bool termination_action_used(sighandler_t old_handler, bool was_set)
{
    if (was_set)
        is_decided = false;
    return (uintptr_t)old_handler == (uintptr_t)on_sigterm;
}

/* The child keeps the handler, which ends it at once until it has files of its own. */
void termination_forked(void)
{
    is_trying = false;
    received_at = 0;
    timer = -1;
}
