/* Writers that get SIGTERM. Each prints how many rows it has finished whenever that may be the last word. */
#include "rows.h"

#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

static void finish_rows(int count)
{
    append(count);
    dprintf(STDOUT_FILENO, "%llu\n", (unsigned long long)length);
}

static void begin(void)
{
    begin_with(H5P_DEFAULT);
    finish_rows(3000);
}

static void terminate_soon(void)
{
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGTERM}, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 30000000}, NULL) == 0);
}

static void *compute(void *unused)
{
    for (volatile long i = 0;; i++)
        continue;
    return unused;
}

static void *wait_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void *write_for_ever(void *unused)
{
    for (;;)
        finish_rows(1);
    return unused;
}

static void start_thread(void *(*work)(void *))
{
    CHECK(pthread_create(&(pthread_t){0}, NULL, work, NULL) == 0);
}

CASE(computing)
{
    begin();
    terminate_soon();
    compute(NULL);
}

CASE(waiting)
{
    begin();
    terminate_soon();
    wait_for_ever(NULL);
}

CASE(writing)
{
    begin();
    terminate_soon();
    write_for_ever(NULL);
}

CASE(beside_other_threads)
{
    begin();
    start_thread(compute);
    start_thread(wait_for_ever);
    terminate_soon();
    compute(NULL);
}

CASE(writing_on_another_thread)
{
    begin();
    start_thread(write_for_ever);
    terminate_soon();
    wait_for_ever(NULL);
}

CASE(amid_a_step)
{
    begin();
    grow();
    raise(SIGTERM);
    write_last();
    wait_for_ever(NULL);
}

CASE(asleep_amid_a_step)
{
    begin();
    grow();
    terminate_soon();
    sleep(60);
    dprintf(STDOUT_FILENO, "woken\n");
}

CASE(by_itself)
{
    begin();
    kill(getpid(), SIGTERM);
    puts("survived");
}

/* The signal finds a step that is never finished, and the job then ends well. */
CASE(before_its_exit)
{
    begin();
    grow();
    raise(SIGTERM);
}

static void on_sigterm(int number)
{
    H5Fclose(file);
    exit(42);
}

CASE(with_its_own_handler)
{
    begin();
    struct sigaction old;
    CHECK(sigaction(SIGTERM, NULL, &old) == 0 && old.sa_handler == SIG_DFL);
    CHECK(signal(SIGTERM, on_sigterm) == SIG_DFL);
    finish_rows(1);
    raise(SIGTERM);
}

CASE(after_a_handler_of_its_own)
{
    begin();
    signal(SIGTERM, signal(SIGTERM, on_sigterm));
    finish_rows(1);
    raise(SIGTERM);
}

CASE(ignoring_it)
{
    signal(SIGTERM, SIG_IGN);
    begin();
    raise(SIGTERM);
    exit(42);
}
