#include "lock.h"

enum { SPINS = 200, SLEEPS = 20000, SLEEP_NANOS = 50000 };

THREAD_LOCAL char thread_identity;

bool lock_wait(struct lock *lock)
{
    KEEP_ERRNO;
    for (int attempt = 0; attempt < SPINS + SLEEPS; attempt++) {
        const void *owner = atomic_load_explicit(&lock->owner, memory_order_relaxed);
        if (!owner && atomic_compare_exchange_strong(&lock->owner, &owner, this_thread()))
            return true;
        if (owner == this_thread() || lock->abandoned)
            return false;
        if (attempt >= SPINS)
            sys_sleep(SLEEP_NANOS);
    }
    lock->abandoned = true;
    return false;
}
