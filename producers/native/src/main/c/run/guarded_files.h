/* Restores the files whose guarded writers have died, and tells the user what was kept. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Takes a line of the coverage log, which may contain null bytes. Returns false if it is about something else. */
bool guarded_files_read(const char *line, size_t length, bool quiet);
/* Call when the command has ended. If it failed, writers that outlive it are given time to end too. */
void guarded_files_restore(bool command_failed, bool quiet);
