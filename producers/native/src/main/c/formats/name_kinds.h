/* Sorts file names into kinds, whose files are likely to have the same format. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/*
 * A hash of the base name's kind. Names are of one kind if they have the same well-known suffix of text, code or
 * pictures. Any others are if they differ only in their numbers.
 */
uint64_t name_kind(const char *name);
/* Whether the base name is like that of an array file or of a store's key, as "a.nc.tmp" and "0.1" are. */
bool name_suggests_arrays(const char *name);
