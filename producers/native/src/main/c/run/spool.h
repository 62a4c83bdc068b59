/* Finds and prepares the spool. It must agree with dev.chunkwatch.journal.Spool. */
#pragma once
#include <stdbool.h>

/* The spool's top folder, even in a process whose CHUNKWATCH_SPOOL names a subfolder (a "part"). */
const char *spool_locate(void);
/* The subfolder for this allocation and this recording folder, or the top folder if there is neither. */
const char *spool_part(const char *whole, const char *recording);
/* Creates an owner-only folder if there is none. Returns NULL, or why the folder cannot be used. */
const char *spool_prepare(const char *folder);
/* Creates a folder and its parents, for their owner only. It may exist already. */
bool make_private_folders(const char *folder);
