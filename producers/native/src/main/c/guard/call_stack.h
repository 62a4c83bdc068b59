/* Looks at who has called this thread's current function. */
#pragma once
#include <stdbool.h>

/*
 * Whether it runs in a signal handler, or below the library that defines `function`, as a callback
 * of H5Literate does. The search ends at a frame without unwind tables.
 */
bool stack_is_in_callback(const void *function);
