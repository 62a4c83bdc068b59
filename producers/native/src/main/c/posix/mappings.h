/*
 * Keeps a target open while it is mapped for writing, since a program may close the descriptor at once and be
 * killed in the middle of its work. All preserve errno.
 */
#pragma once
#include <stddef.h>

/* The descriptor has been mapped at this address, shared and writable. */
void mapping_made(int fd, const void *at);
/* Ends each mapping that begins in this range. */
void mappings_ended(const void *from, size_t length);
