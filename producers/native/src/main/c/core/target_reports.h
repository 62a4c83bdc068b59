/*
 * Writes the journal entries that name a target by its path. Each takes the path as the job sees it, and
 * journals it as the host sees it.
 */
#pragma once
#include "common/journal.h"

bool report_opened(int handle, enum format format, enum access access, bool shared, bool collective, const char *path);
void report_renamed(enum format format, const char *from, const char *to);
void report_removed(const char *path);
/* Its root metadata is gone. `run` sees to whatever is left of it. */
void report_store_removed(const char *root);
void report_emptied(const char *path);
