/* Counts the bytes that a process writes: those that hooks see, and those that the kernel charges to it. */
#pragma once
#include <stdint.h>
#include <sys/resource.h>

#include "sys.h"

/* The bytes that this thread has written through a hook, plus those that the library has written itself. */
extern THREAD_LOCAL int64_t hooked_bytes_written;

/* The bytes that a `struct rusage` says were written to files. Pipes, terminals and tmpfs do not count. */
int64_t dirtied_bytes_in(const struct rusage *usage);
/* The same for RUSAGE_SELF or RUSAGE_CHILDREN. */
int64_t dirtied_bytes_of(int who);
