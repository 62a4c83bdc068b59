/* The twin of dev.chunkwatch.journal.Spool. */
#pragma once

const char *spool_locate(void);
/* Makes an owner-only folder if need be. Returns NULL, or why it cannot be used. */
const char *spool_prepare(const char *folder);
