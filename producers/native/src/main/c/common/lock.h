/* A lock whose acquisition fails, rather than blocking the job. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

#include "sys.h"

struct lock {
    _Atomic(const void *) owner;
    atomic_bool abandoned;
};

extern THREAD_LOCAL char thread_identity;

/* A value that is different for each thread of the process. */
static inline const void *this_thread(void)
{
    return &thread_identity;
}

/* The slow path of lock_take. Preserves errno. */
bool lock_wait(struct lock *lock);

/*
 * Fails if this thread already holds the lock, as when a signal handler interrupts it. Also fails if another thread
 * has held it for seconds, as after a longjmp out of a handler; only the first such failure waits.
 */
static inline bool lock_take(struct lock *lock)
{
    const void *nobody = NULL;
    return RARELY(!atomic_compare_exchange_strong(&lock->owner, &nobody, this_thread())) ? lock_wait(lock) : true;
}

static inline void lock_release(struct lock *lock)
{
    atomic_store_explicit(&lock->abandoned, false, memory_order_relaxed);
    atomic_store_explicit(&lock->owner, NULL, memory_order_release);
}
