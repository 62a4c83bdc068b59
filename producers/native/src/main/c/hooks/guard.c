/* Hooks for the calls of HDF5 and libc that matter only to the guard. */
#include "core/library_calls.h"
#include "guard/hdf5_guard.h"
#include "guard/pause_watcher.h"
#include "guard/termination.h"
#include "loader/caller_symbols.h"
#include "parameter_lists.h"

#define CHANGE_HOOK(name, count, object)               \
    EXPORT(herr_t, name, PARAMETERS(count))            \
    {                                                  \
        herr_t result = REAL(name)(ARGUMENTS(count));  \
        if (result >= 0)                               \
            hdf5_guard_changed(CALLER, (hid_t)object); \
        return result;                                 \
    }

CHANGE_HOOK(H5Adelete, 2, a1)
CHANGE_HOOK(H5Arename, 3, a1)
CHANGE_HOOK(H5Arename_by_name, 5, a1)
CHANGE_HOOK(H5Lcreate_soft, 5, a2)
CHANGE_HOOK(H5Lcreate_external, 6, a3)

EXPORT(herr_t, H5close, void)
{
    pause_watcher_hold();
    herr_t result = REAL(H5close)();
    pause_watcher_release();
    return result;
}

/* ThreadSanitizer calls this before it is ready for instrumented code. */
HOOK(__attribute__((no_sanitize_thread)) int, sigaction, int number, const struct sigaction *action,
     struct sigaction *old)
{
    int result = NEXT(sigaction)(number, action, old);
    if (result == 0 && number == SIGTERM && termination_action_used(old ? old->sa_handler : SIG_DFL, action) && old)
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    return result;
}

#define SIGNAL_HOOK(name)                                                               \
    HOOK(sighandler_t, name, int number, sighandler_t handler)                          \
    {                                                                                   \
        sighandler_t old = NEXT(name)(number, handler);                                 \
        return number == SIGTERM && termination_action_used(old, true) ? SIG_DFL : old; \
    }

SIGNAL_HOOK(signal)
SIGNAL_HOOK(__sysv_signal)
SIGNAL_HOOK(sigset)
