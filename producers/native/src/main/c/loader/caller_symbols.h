/*
 * Finds the functions of HDF5, MPI and Blosc that a caller meant. Python loads these libraries
 * privately, sometimes two copies of one, so there is no single next definition.
 */
#pragma once
#include <stdbool.h>

#include "libc_symbols.h"

/* In a hook: where its caller is. */
#define CALLER __builtin_return_address(0)

/* NULL if nothing defines it. `name` must be a string literal. Leaves errno alone. */
void *function_for_caller(const void *caller, const char *name);
/* Never NULL: what nothing defines returns -1. */
void *function_or_failure(const void *caller, const char *name);

/* Only from the very library that defines `sibling`, or NULL. */
void *function_in_same_library(const void *sibling, const char *name);

/* In the hook for `name`: the function that its caller meant. */
#define REAL(name) ((__typeof__(&hook_##name))function_or_failure(CALLER, #name))

/* Whether the program or library that holds this code has this text among its constants. */
bool caller_contains(const void *caller, const char *text);
/* Whether the file name of the library that holds this code begins so. */
bool caller_is_named(const void *caller, const char *prefix);
