/* Tracks the spool's journals, and decides when each has ended. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Finds new journals, and probes each one's process. Returns whether any has just died. */
bool journals_poll(int64_t now);
/* How many journals have not ended. */
int journals_open_count(void);
/* Whether a run has finished and only waits for the next write. */
bool journals_have_finished_run(int64_t now);
/* Copies new entries into frames until those are full. Returns the time up to which everything is copied. */
int64_t journals_copy(int64_t now);
/* Makes each journal send its `Started` entry again, for a new recording file. */
void journals_repeat_started(void);
/* Call when the frames have been written. */
void journals_free_copied(void);
/* Call when they could not be. Creates a marker for each run, and gives up on those that have waited too long. */
void journals_write_failed(int error, int64_t now);
