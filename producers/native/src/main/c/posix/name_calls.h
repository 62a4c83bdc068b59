/* Follows the calls that remove or truncate by name. All preserve errno. */
#pragma once
#include "dir_entries.h"

/* `only_folder` says that the call removes nothing else. */
void removal_begin(struct dir_entry *name, int folder, const char *text, bool only_folder);
void removal_end(struct dir_entry *name, bool failed);

void truncation_begin(struct dir_entry *name, const char *path);
void truncation_end(struct dir_entry *name, int64_t length, bool failed);
