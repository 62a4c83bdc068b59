/*
 * The targets that watched processes of this run have opened for writing on this host. An announcement
 * covers all changes until its process ends. Each question is also answered for a store that holds the path.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "coverage/backstop_notes.h"

/* The note is that of the process which opened or renamed the target. */
void watched_target_add(const struct note *note, const char *path);
void watched_target_renamed(const struct note *note, const char *from, const char *to);
/* The process of this note has ended. */
void watched_writer_ended(const struct note *note);

/* Whether the process of this note has announced anything, and has not ended. */
bool is_watched_writer(const struct note *note);
/* Whether a process that announced it may still be at work. */
bool watched_target_is_in_use(const char *path);
/* Whether an announcement covers a change that the file shows for this time of day. */
bool watched_target_covers(const char *path, int64_t modified);
