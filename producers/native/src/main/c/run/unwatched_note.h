/*
 * Writes a note for an unwatched run, of which Kafka will have no event. It keeps `status` from passing on the
 * strength of an earlier run with the same name. UnwatchedRuns.java reads the notes.
 */
#pragma once
#include <stdbool.h>

/* Returns false if the note could not be written. */
bool unwatched_note_write(const char *job, const char *why);
/* Removes the note of an earlier attempt at the same task, because this attempt is watched. */
void unwatched_note_remove(const char *job);
