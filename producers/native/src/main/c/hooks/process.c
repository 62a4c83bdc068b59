/* Hooks for leaving a process and for reaping one. exit() itself is followed by a handler. */
#include "capture/process.h"

#include <sys/wait.h>

#include "capture/next.h"
#include "common/sys.h"

#define EXIT_HOOK(name)                 \
    HOOK(void, name, int status)        \
    {                                   \
        process_exiting(status, false); \
        NEXT(name)(status);             \
        __builtin_trap();               \
    }

EXIT_HOOK(_exit)
EXIT_HOOK(_Exit)
EXIT_HOOK(quick_exit)

/* A program built with AddressSanitizer otherwise refuses to start under any preloaded library. */
EXPORT(const char *, __asan_default_options, void)
{
    return "verify_asan_link_order=0";
}

#define FOLLOW_WAIT(call)                   \
    int own_status;                         \
    status = status ? status : &own_status; \
    pid_t child = call;                     \
    if (child > 0)                          \
        process_reaped(child, *status);     \
    return child

HOOK(pid_t, wait, int *status)
{
    FOLLOW_WAIT(NEXT(wait)(status));
}

HOOK(pid_t, waitpid, pid_t which, int *status, int options)
{
    FOLLOW_WAIT(NEXT(waitpid)(which, status, options));
}

HOOK(pid_t, wait3, int *status, int options, void *usage)
{
    FOLLOW_WAIT(NEXT(wait3)(status, options, usage));
}

HOOK(pid_t, wait4, pid_t which, int *status, int options, void *usage)
{
    FOLLOW_WAIT(NEXT(wait4)(which, status, options, usage));
}

HOOK(int, waitid, int kind, id_t which, siginfo_t *child, int options)
{
    int result = NEXT(waitid)(kind, which, child, options);
    if (result == 0 && child && child->si_pid > 0 && !(options & WNOWAIT) &&
        (child->si_code == CLD_KILLED || child->si_code == CLD_DUMPED))
        process_reaped(child->si_pid, child->si_status | (child->si_code == CLD_DUMPED ? WCOREFLAG : 0));
    return result;
}
