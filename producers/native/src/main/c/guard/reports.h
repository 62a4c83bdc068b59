/* Journals what the guard does for a file, and each reason why it does not. */
#pragma once
#include "core/open_files.h"

#define NO_OBSTACLE OBSTACLE_UNKNOWN

/* Forgets what was reported for this slot of the file table. */
void reports_reset(const struct file *file);

/* These two do not repeat their last report. `dataset` may be empty. */
void report_obstacle(struct file *file, enum obstacle obstacle, const char *dataset);
void report_protection(struct file *file, enum protection protection);
