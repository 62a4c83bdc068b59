/* The journals of the spool, and when each of them ends. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Finds new journals, and looks at each one's process. Returns whether any has just died. */
bool writers_watch(int64_t now);
/* How many journals have more to come. */
int writers_count(void);
/* Whether a run waits for nothing but the next write. */
bool writers_have_run_over(int64_t now);
/* Makes frames of all that is new, as far as they have room. Returns the time up to which that is all. */
int64_t writers_copy(int64_t now);
/* Has each journal say anew whose it is. */
void writers_reintroduce(void);
/* The frames are written. */
void writers_free(void);
/* They could not be. Marks each run, and gives up those that have waited long enough. */
void writers_hold_up(int error, int64_t now);
