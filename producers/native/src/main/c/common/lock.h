/* A lock that gives up rather than hold up the job. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

struct lock {
    _Atomic(const void *) owner;
    atomic_bool abandoned;
};

/*
 * Fails if this thread holds the lock, as when a signal handler interrupts it, or if another has
 * held it for seconds, as when a handler jumped out. Only the first such failure waits.
 */
bool lock_take(struct lock *lock);
void lock_release(struct lock *lock);

/* Tells this thread from the process's others. */
const void *this_thread(void);
