#include "pause_watcher.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "commits.h"
#include "common/sys.h"

#define MIN_POLL_NANOS (5 * MILLISECOND)

/* A hold inside one of HDF5's callbacks would otherwise wait for a flush that waits for the callback. */
enum { MAX_HOLD_WAIT_MILLIS = 10000 };

static atomic_bool running, failed, in_library;
static atomic_int thread_id, holds;

void pause_watcher_hold(void)
{
    KEEP_ERRNO;
    holds++;
    for (int waited = 0; in_library && waited < MAX_HOLD_WAIT_MILLIS; waited++)
        sys_sleep(MILLISECOND);
}

void pause_watcher_release(void)
{
    holds--;
}

int pause_watcher_thread(void)
{
    return thread_id;
}

static void *watch(void *unused)
{
    int64_t poll = schedule_pause_nanos() / 4;
    do {
        thread_id = (int)syscall(SYS_gettid);
        while (commits_await_time()) {
            sys_sleep(poll < MIN_POLL_NANOS ? MIN_POLL_NANOS : poll);
            in_library = true;
            if (holds == 0 && commits_job_has_paused())
                commit_those_needed(true);
            in_library = false;
        }
        thread_id = 0;
        running = false;
        /* A write just before that line did not start another thread. */
    } while (commits_await_time() && !atomic_exchange(&running, true));
    return unused;
}

static void in_child(void)
{
    running = in_library = false;
    thread_id = holds = 0;
}

static void hold_at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    pause_watcher_hold();
}

/* The exit handler is registered after HDF5's, so it runs before that closes the library. */
static void register_handlers(void)
{
    failed = pthread_atfork(pause_watcher_hold, pause_watcher_release, in_child) != 0 ||
             on_exit(hold_at_exit, NULL) != 0;
}

bool pause_watcher_works(void)
{
    return !failed;
}

void pause_watcher_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (running || failed)
        return;
    pthread_once(&once, register_handlers);
    if (failed || atomic_exchange(&running, true))
        return;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (!(failed = pthread_create(&thread, NULL, watch, NULL) != 0))
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
