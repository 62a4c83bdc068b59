#include "thread_stops.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/sys.h"
#include "core/paths.h"

enum { MAX_WAIT_MILLIS = 100 };

/* The answers to one request, in one word so that a late answer cannot count for the next request. */
struct answers {
    _Alignas(uint64_t) uint32_t round; /* odd while threads must stay stopped */
    uint16_t stopped, busy;
};

static _Atomic struct answers answers;

struct listing {
    int own, spared;
    bool sends;
    int count;
};

static bool visit(const char *name, void *context)
{
    struct listing *listing = context;
    int thread = (int)strtol(name, NULL, 10);
    if (thread != listing->own && thread != listing->spared)
        listing->count += syscall(SYS_tgkill, getpid(), thread, listing->sends ? SIGTERM : 0) == 0;
    return true;
}

/* Returns how many other threads there are, or -1. */
static int list_threads(int spared, bool sends)
{
    struct listing listing = {(int)syscall(SYS_gettid), spared, sends, 0};
    int folder = sys_open(AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY);
    if (folder < 0)
        return -1;
    each_name(folder, visit, &listing);
    sys_close(folder);
    return listing.count;
}

void threads_resume(void)
{
    struct answers last = answers;
    answers = (struct answers){last.round + 1, 0, 0};
}

enum stop_result threads_stop(int spared)
{
    struct answers seen = answers;
    answers = seen = (struct answers){seen.round + 1, 0, 0};
    int asked = list_threads(spared, true);
    for (int waited = 0; seen.stopped < asked && !seen.busy && waited < MAX_WAIT_MILLIS; waited++) {
        sys_sleep(MILLISECOND);
        seen = answers;
    }
    /* The second listing finds any thread that was started meanwhile. */
    return seen.busy ? SOME_BUSY : seen.stopped == list_threads(spared, false) ? ALL_STOPPED : SOME_SILENT;
}

bool thread_answer_stop(const siginfo_t *signal, bool stops)
{
    struct answers seen = answers, counted;
    uint32_t round = seen.round;
    if (round % 2 == 0 || signal->si_code != SI_TKILL || signal->si_pid != getpid())
        return false;
    do
        counted = (struct answers){round, (uint16_t)(seen.stopped + stops), (uint16_t)(seen.busy + !stops)};
    while (seen.round == round && !atomic_compare_exchange_weak(&answers, &seen, counted));
    for (; stops && seen.round == round; seen = answers)
        sys_sleep(MILLISECOND);
    return true;
}
