/* The twin of dev.chunkwatch.journal.Spool. */
#pragma once
#include <stdbool.h>

/* The whole spool, also for a process that was given a part of it. */
const char *spool_locate(void);
/* The part for this allocation and this record's folder; the whole if there is neither. */
const char *spool_part(const char *whole, const char *recording);
/* Makes an owner-only folder if need be. Returns NULL, or why it cannot be used. */
const char *spool_prepare(const char *folder);
/* Makes a folder, and those above it, for their owner alone. It may be there already. */
bool make_private_folders(const char *folder);
