/*
 * Checks the programs whose writes pass no hook, once they have ended. A program is reported if an unwatched target
 * changed near it while it ran. A static one is also reported unless the other files that changed there account for
 * all the bytes that the kernel says it wrote.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "coverage/backstop_notes.h"

/* Handles a note whose payload is a struct program_note. */
void unhooked_program_add(const struct note *note, const char *payload, size_t bytes);
void unhooked_program_reaped(const struct note *note);
/* This process has the file open for writing. If it is a static program, the file is included in its check. */
void unhooked_program_add_path(int pid, const char *path);
/* If this process is a static program, reports it as the writer of the target and returns true. */
bool unhooked_program_report(int pid, const char *target);
/* With `last`, also reports the static programs whose end was not seen. */
void unhooked_programs_check(bool last);
