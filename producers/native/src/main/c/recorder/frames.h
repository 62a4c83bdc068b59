/*
 * Buffers frames until the next write to the recording; Recording.java has the format. In the recorder, the
 * generated journal_ functions add their entries to the open frame.
 */
#pragma once
#include <stddef.h>

#include "journal_format.h"

void frame_open(void);
void frame_add(const void *entries, size_t bytes);
void frame_close(void);

const unsigned char *frames_bytes(void);
size_t frames_length(void);
/* Whether copying should pause until the next write. Frames of one entry may still be added. */
bool frames_are_full(void);
/* Discards all bytes past this length. */
void frames_cut(size_t length);
