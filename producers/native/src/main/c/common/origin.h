/* CHUNKWATCH_ORIGIN is HOST/ALLOCATION: where the `run` is that sees to a process's journal. */
#pragma once
#include <stdbool.h>

#define ORIGIN_VARIABLE "CHUNKWATCH_ORIGIN"
/* The first argument of a `run` that the library has put above a process far from its origin. */
#define CONTINUATION_MODE "--branch"

/* The scheduler's id for the allocation that this process is in, or NULL. */
const char *origin_this_allocation(void);
const char *origin_this_host(void);

bool origin_is_on_this_host(const char *origin);
/* Empty if it names none. */
const char *origin_allocation(const char *origin);
/* False outside any allocation: jobs unset the scheduler's variables, and ssh does not pass them on. */
bool origin_is_in_another_allocation(const char *origin);
