/*
 * Leaves a note of a run that the log will never hear of, so that `status` does not pass on an earlier run of
 * the same name. UnwatchedRuns.java reads the notes, and says where they lie.
 */
#pragma once
#include <stdbool.h>

/* Returns false if the note could not be written. */
bool unwatched_note_write(const char *job, const char *why);
/* Removes the note of an earlier attempt at the same task, now that this one is watched. */
void unwatched_note_remove(const char *job);
