/* Hooks for ending a process and for reaping one. exit() needs none: core/process.c registers an exit handler. */
#include <sys/wait.h>

#include "common/sys.h"
#include "core/process.h"
#include "coverage/backstop_notes.h"
#include "loader/libc_symbols.h"
#include "posix/descriptors.h"
#include "posix/unhooked_writes.h"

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

HOOK(pid_t, wait4, pid_t which, int *status, int options, struct rusage *usage)
{
    int own_status;
    struct rusage own_usage;
    status = status ? status : &own_status;
    usage = usage ? usage : &own_usage;
    pid_t child = NEXT(wait4)(which, status, options, usage);
    if (child > 0 && (WIFEXITED(*status) || WIFSIGNALED(*status))) {
        descriptors_forget_starts();
        process_reaped(child, *status);
        unhooked_writes_child_ended(child, *status, dirtied_bytes_in(usage));
        note_reaped(child, dirtied_bytes_in(usage));
    }
    return child;
}

/* As in libc, these call wait4, the only form that reports how much one child has written. */
static __typeof__(hook_wait4) own_wait4 __attribute__((alias("wait4")));

EXPORT(pid_t, wait, int *status)
{
    return own_wait4(-1, status, 0, NULL);
}

EXPORT(pid_t, waitpid, pid_t which, int *status, int options)
{
    return own_wait4(which, status, options, NULL);
}

EXPORT(pid_t, wait3, int *status, int options, struct rusage *usage)
{
    return own_wait4(-1, status, options, usage);
}

HOOK(int, waitid, int kind, id_t which, siginfo_t *child, int options)
{
    int64_t before = dirtied_bytes_of(RUSAGE_CHILDREN);
    int result = NEXT(waitid)(kind, which, child, options);
    if (result != 0 || !child || child->si_pid <= 0 || options & WNOWAIT)
        return result;
    descriptors_forget_starts();
    bool is_killed = child->si_code == CLD_KILLED || child->si_code == CLD_DUMPED;
    if (is_killed)
        process_reaped(child->si_pid, child->si_status | (child->si_code == CLD_DUMPED ? WCOREFLAG : 0));
    if (is_killed || child->si_code == CLD_EXITED)
        note_reaped_since(child->si_pid, before);
    return result;
}
