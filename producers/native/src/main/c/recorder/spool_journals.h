/* The journals of the spool, and when each of them ends. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Finds new journals, and looks at each one's process. Returns whether any has just died. */
bool journals_poll(int64_t now);
/* How many journals have more to come. */
int journals_open_count(void);
/* Whether a run waits for nothing but the next write. */
bool journals_have_finished_run(int64_t now);
/* Makes frames of all that is new, as far as they have room. Returns the time up to which that is all. */
int64_t journals_copy(int64_t now);
/* Has each journal say anew whose it is. */
void journals_repeat_started(void);
/* The frames are written. */
void journals_free_copied(void);
/* They could not be. Marks each run, and gives up those that have waited long enough. */
void journals_write_failed(int error, int64_t now);
