/*
 * Tells Python's imports from a job's other opens and stats. Importing a few large packages makes
 * thousands a second, and is nothing that the job could do less of.
 */
#pragma once
#include <stdbool.h>

/* To be asked of each name that this thread looks up, in order. */
bool is_part_of_import(const char *name, bool is_folder);
