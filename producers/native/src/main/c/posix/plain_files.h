/*
 * Remembers the files that this process has filled from empty with bytes that hold no signature. They are no
 * targets, so they need not be read when they are renamed, removed or emptied.
 */
#pragma once
#include <sys/stat.h>

#include "core/module.h"

extern const struct module plain_files_module;

/* The descriptor has been classified, and its file has this status. */
void plain_file_classified(int fd, const struct stat *status);
/* `starts_clean` says that this is the descriptor's first write, and that its bytes hold no signature. */
void plain_file_wrote(int fd, size_t length, bool starts_clean);
/* `all_seen` says that its bytes cannot have changed without passing a hook. */
void plain_file_closed(int fd, bool all_seen);
/* Whether the file is one of those, with the length and the modification time that this process gave it. */
bool plain_file_is_known(const struct stat *status);
/* For when one of them may have become a target too soon for its modification time to show it. */
void plain_files_forget(void);
