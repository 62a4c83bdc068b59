/* Macros that define hooks, and the lookup of the libc functions that the hooks replace. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

/*
 * Defines the exported symbol `name`. Its name in C is hook_NAME, so that libc's own declaration, with its
 * redirections and non-null attributes, does not apply.
 */
#define EXPORT(type, name, ...)                                                          \
    __attribute__((visibility("default"))) type hook_##name(__VA_ARGS__) __asm__(#name); \
    type hook_##name(__VA_ARGS__)

struct libc_symbol {
    const char *name;
    _Atomic(void *) function;
};

/* Defines a hook for a libc function. In its body, NEXT(name) is the real function. */
#define HOOK(type, name, ...)                                                                                \
    __attribute__((used, section("nexts"), aligned(16))) static struct libc_symbol next_##name = {#name, 0}; \
    EXPORT(type, name, __VA_ARGS__)

#define NEXT(name) ((__typeof__(&hook_##name))libc_function(&next_##name))

/* Never NULL: a function that libc lacks is replaced by one that fails with ENOSYS. */
void *libc_symbol_find(struct libc_symbol *next);
/* Looks up all hooked functions in advance, because a signal handler or a child of vfork must not call dlsym. */
void libc_symbols_find_all(void);
/* Whether HOOK has defined this name. */
bool is_hooked_libc_symbol(const char *name);

/* The replacement for a function that cannot be found. Returns -1 and sets ENOSYS. */
long no_such_function(void);

static inline void *libc_function(struct libc_symbol *next)
{
    void *function = atomic_load_explicit(&next->function, memory_order_relaxed);
    return function ? function : libc_symbol_find(next);
}
