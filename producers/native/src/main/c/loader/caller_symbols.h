/*
 * Finds the real HDF5, MPI or Blosc function for a hook's caller. RTLD_NEXT is not enough: Python loads these
 * libraries privately, and sometimes two copies of one.
 */
#pragma once
#include <stdbool.h>

#include "libc_symbols.h"

/* In a hook: an address in the code that called it. */
#define CALLER __builtin_return_address(0)

/* NULL if nothing defines it. `name` must be a string literal. Leaves errno alone. */
void *function_for_caller(const void *caller, const char *name);
/* Never NULL: if nothing defines the name, the result is a function that returns -1. */
void *function_or_failure(const void *caller, const char *name);

/* Looks only in the library that defines `sibling`. NULL if the name is not there. */
void *function_in_same_library(const void *sibling, const char *name);

/* In the hook for `name`: the function that the caller would have reached without the hook. */
#define REAL(name) ((__typeof__(&hook_##name))function_or_failure(CALLER, #name))

/* Whether the program or library that contains this code has this string in its read-only data. */
bool caller_contains(const void *caller, const char *text);
/* Whether the file name of the library that contains this code starts with the prefix. */
bool caller_is_named(const void *caller, const char *prefix);
