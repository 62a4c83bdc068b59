/* A lock that gives up rather than hold up the job. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

#include "sys.h"

struct lock {
    _Atomic(const void *) owner;
    atomic_bool abandoned;
};

extern THREAD_LOCAL char thread_identity;

/* Tells this thread from the process's others. */
static inline const void *this_thread(void)
{
    return &thread_identity;
}

/* What lock_take does if the lock is not free. */
bool lock_wait(struct lock *lock);

/*
 * Fails if this thread holds the lock, as when a signal handler interrupts it, or if another has
 * held it for seconds, as when a handler jumped out. Only the first such failure waits.
 */
static inline bool lock_take(struct lock *lock)
{
    const void *nobody = NULL;
    return atomic_compare_exchange_strong(&lock->owner, &nobody, this_thread()) || lock_wait(lock);
}

static inline void lock_release(struct lock *lock)
{
    atomic_store_explicit(&lock->abandoned, false, memory_order_relaxed);
    atomic_store_explicit(&lock->owner, NULL, memory_order_release);
}
