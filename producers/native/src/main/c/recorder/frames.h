/*
 * The frames that wait for the next write; see Recording.java. The generated journal_ functions add
 * their entries to the frame that is open.
 */
#pragma once
#include <stddef.h>

#include "journal_format.h"

void frame_open(void);
void frame_add(const void *entries, size_t bytes);
void frame_close(void);

const unsigned char *frames_bytes(void);
size_t frames_length(void);
/* Whether copying should wait for a write. There is still room for frames of one entry. */
bool frames_are_full(void);
/* Forgets all past this length. */
void frames_cut(size_t length);
