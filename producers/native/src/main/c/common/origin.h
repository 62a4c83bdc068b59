/* CHUNKWATCH_ORIGIN is HOST/ALLOCATION: the place of the `run` that has this process's journal shipped. */
#pragma once
#include <stdbool.h>

#define ORIGIN_VARIABLE "CHUNKWATCH_ORIGIN"
/* The first argument of a `run` that the library starts for a process on another host or in another allocation. */
#define CONTINUATION_MODE "--branch"

/* The scheduler's id for the allocation that this process is in, or NULL. */
const char *origin_this_allocation(void);
const char *origin_this_host(void);

bool origin_is_on_this_host(const char *origin);
/* The ALLOCATION part, which may be empty. */
const char *origin_allocation(const char *origin);
/* False if this process has no allocation id: jobs unset the scheduler's variables, and ssh does not pass them on. */
bool origin_is_in_another_allocation(const char *origin);
