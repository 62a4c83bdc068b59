/*
 * Tells Python's imports from a job's other opens and stats, so that they do not count towards an open storm.
 * Importing a few large packages makes thousands of calls a second, which the job cannot avoid.
 */
#pragma once
#include <stdbool.h>

/* Call it for each name that this thread looks up, in order. */
bool is_part_of_import(const char *name, bool is_folder);
