/* Counts the bytes that a process writes: those that hooks see, and those that the kernel charges to it. */
#pragma once
#include <stdint.h>
#include <sys/resource.h>

#include "sys.h"

/* What this thread has handed to any descriptor through a hook, and what we have written ourselves. */
extern THREAD_LOCAL int64_t hooked_bytes_written;

/* How much a `struct rusage` says was written to files. Pipes, terminals and tmpfs do not count. */
int64_t dirtied_bytes_in(const struct rusage *usage);
/* The same for RUSAGE_SELF or RUSAGE_CHILDREN. */
int64_t dirtied_bytes_of(int who);
