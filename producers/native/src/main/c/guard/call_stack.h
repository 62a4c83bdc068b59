/* Reads the thread's call stack, to tell whether a library may be called from here. */
#pragma once
#include <stdbool.h>

/* Whether the thread is in a signal handler, or in a callback of the library that has this function. */
bool stack_is_in_callback(const void *function);

/*
 * For a signal handler, given its ucontext_t. Whether the interrupted thread is outside HDF5, NetCDF and any other
 * handler, and either waits in a system call or is outside libc, the allocator, the loader and capture.
 */
bool stack_is_at_rest(const void *context);
/* Whether the signal has ended a sleep or a like wait early, which the job would notice. */
bool stack_was_woken(const void *context);
