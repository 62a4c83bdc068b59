/* A job of `run`, in a process group that holds nothing else. Real-time signals queue, so each is counted. */
#include "cases.h"

#include <signal.h>

static sigset_t counted;

/* `run` forwards the lower number first, so all that it will forward comes before this marker. */
static int arrivals(void)
{
    int count = 0;
    CHECK(kill(getppid(), SIGRTMIN + 1) == 0);
    for (int number; (number = sigwaitinfo(&counted, NULL)) != SIGRTMIN + 1;)
        count += number == SIGRTMIN;
    return count;
}

CASE(counts_signals)
{
    sigemptyset(&counted);
    sigaddset(&counted, SIGRTMIN);
    sigaddset(&counted, SIGRTMIN + 1);
    sigprocmask(SIG_BLOCK, &counted, NULL);
    close(new_target("t"));
    CHECK(getpgrp() == getppid() && kill(0, SIGRTMIN) == 0);
    printf("group %d, ", arrivals());
    CHECK(kill(getppid(), SIGRTMIN) == 0);
    printf("run alone %d, ", arrivals());
    CHECK(raise(SIGRTMIN) == 0 && kill(getppid(), SIGRTMIN) == 0);
    printf("job alone and then run %d\n", arrivals());
}
