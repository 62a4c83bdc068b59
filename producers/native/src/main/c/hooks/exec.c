/* Hooks for starting a program. Each variant needs its own, as calls within libc pass no hook. */
#include <stdarg.h>

#include "common/sys.h"
#include "core/process.h"
#include "coverage/backstop_notes.h"
#include "coverage/exec_check.h"
#include "guard/termination.h"
#include "loader/libc_symbols.h"
#include "posix/descriptors.h"

/* Ends the open targets first: a shell opens the file of a redirection, and the new program knows nothing of that. */
HOOK(int, execve, const char *program, char *const *arguments, char *const *environment)
{
    termination_die_if_pending();
    if (process_is_ours())
        descriptors_close_at_exit(false, false);
    exec_check(program, false, arguments, environment);
    return NEXT(execve)(program, arguments, environment);
}

HOOK(int, execvpe, const char *program, char *const *arguments, char *const *environment)
{
    termination_die_if_pending();
    exec_check(program, true, arguments, environment);
    return NEXT(execvpe)(program, arguments, environment);
}

#define VECTOR_HOOK(name, search)                                \
    HOOK(int, name, const char *program, char *const *arguments) \
    {                                                            \
        termination_die_if_pending();                            \
        exec_check(program, search, arguments, environ);         \
        return NEXT(name)(program, arguments);                   \
    }

VECTOR_HOOK(execv, false)
VECTOR_HOOK(execvp, true)

/* Includes the terminating null pointer. */
static size_t count_arguments(const char *first, va_list rest)
{
    size_t count = 1;
    for (const char *next = first; next; next = va_arg(rest, const char *))
        count++;
    return count;
}

/* Variadic arguments cannot be forwarded, so these hooks call the forms that take an array. */
#define LIST_HOOK(name, call)                                        \
    EXPORT(int, name, const char *program, const char *first, ...)   \
    {                                                                \
        va_list rest;                                                \
        va_start(rest, first);                                       \
        size_t count = count_arguments(first, rest);                 \
        va_end(rest);                                                \
        char *arguments[count];                                      \
        va_start(rest, first);                                       \
        for (size_t i = 0; i < count; i++)                           \
            arguments[i] = i ? va_arg(rest, char *) : (char *)first; \
        int result = call;                                           \
        va_end(rest);                                                \
        return result;                                               \
    }

LIST_HOOK(execl, hook_execv(program, arguments))
LIST_HOOK(execlp, hook_execvp(program, arguments))
LIST_HOOK(execle, hook_execve(program, arguments, va_arg(rest, char *const *)))

#define SPAWN_HOOK(name, search)                                                                  \
    HOOK(int, name, pid_t *child, const char *program, const void *actions, const void *settings, \
         char *const *arguments, char *const *environment)                                        \
    {                                                                                             \
        pid_t own_child;                                                                          \
        child = child ? child : &own_child;                                                       \
        int64_t began = clock_nanos(CLOCK_REALTIME);                                              \
        int error = NEXT(name)(child, program, actions, settings, arguments, environment);        \
        if (error == 0)                                                                           \
            exec_check_spawned(*child, began, program, search, arguments, environment);           \
        return error;                                                                             \
    }

SPAWN_HOOK(posix_spawn, false)
SPAWN_HOOK(posix_spawnp, true)

HOOK(int, system, const char *command)
{
    exec_check_shell(command);
    int64_t before = dirtied_bytes_of(RUSAGE_CHILDREN);
    int status = NEXT(system)(command);
    descriptors_forget_starts();
    note_reaped_since(0, before);
    return status;
}

HOOK(void *, popen, const char *command, const char *mode)
{
    exec_check_shell(command);
    return NEXT(popen)(command, mode);
}
