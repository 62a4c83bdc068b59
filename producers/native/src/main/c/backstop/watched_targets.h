/*
 * The targets that watched processes of this run have opened for writing on this host. All changes to such a target
 * count as watched until its process ends. A path in a watched store counts as watched too.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "coverage/backstop_notes.h"

/* The note identifies the process that opened or renamed the target. */
void watched_target_add(const struct note *note, const char *path);
void watched_target_renamed(const struct note *note, const char *from, const char *to);
/* The process of this note has ended. */
void watched_writer_ended(const struct note *note);

/* Whether the process of this note has opened any target, and has not ended. */
bool is_watched_writer(const struct note *note);
/* Whether a watched process that opened this path may still be running. */
bool watched_target_is_in_use(const char *path);
/* Whether a change to this path with this modification time counts as watched. */
bool watched_target_covers(const char *path, int64_t modified);
