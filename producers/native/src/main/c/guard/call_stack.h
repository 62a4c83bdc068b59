/* Inspects this thread's call stack. */
#pragma once
#include <stdbool.h>

/*
 * Whether the thread is in a signal handler, or in a callback from the library that defines `function`, as under
 * H5Literate. The search ends at a frame without unwind tables.
 */
bool stack_is_in_callback(const void *function);
