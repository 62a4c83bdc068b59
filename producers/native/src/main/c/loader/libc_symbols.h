/* Defines hooks, and finds the libc functions that they stand in for. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

/*
 * Defines the exported symbol `name`. In C it is hook_NAME, so that libc's own declaration, with its
 * redirections and its promises of non-null arguments, has no say.
 */
#define EXPORT(type, name, ...)                                                          \
    __attribute__((visibility("default"))) type hook_##name(__VA_ARGS__) __asm__(#name); \
    type hook_##name(__VA_ARGS__)

struct libc_symbol {
    const char *name;
    _Atomic(void *) function;
};

/* Defines a hook for a libc function. In its body, NEXT(name) is the function that the job meant. */
#define HOOK(type, name, ...)                                                                                \
    __attribute__((used, section("nexts"), aligned(16))) static struct libc_symbol next_##name = {#name, 0}; \
    EXPORT(type, name, __VA_ARGS__)

#define NEXT(name) ((__typeof__(&hook_##name))libc_function(&next_##name))

/* Never NULL: what libc lacks fails with ENOSYS. */
void *libc_symbol_find(struct libc_symbol *next);
/* Looks everything up ahead, since a signal handler or a child of vfork must not. */
void libc_symbols_find_all(void);
/* Whether HOOK has defined this name. */
bool is_hooked_libc_symbol(const char *name);

/* Stands in for a function that is nowhere to be found. */
long no_such_function(void);

static inline void *libc_function(struct libc_symbol *next)
{
    void *function = atomic_load_explicit(&next->function, memory_order_relaxed);
    return function ? function : libc_symbol_find(next);
}
