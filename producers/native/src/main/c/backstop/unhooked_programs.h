/*
 * Judges the programs whose writes no hook sees, once they have ended. One has escaped if an
 * unannounced target changed near it while it ran. A static one has also escaped unless the other
 * files that changed there explain all that the kernel says it wrote.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "coverage/backstop_notes.h"

/* Takes a note with a struct program_note. */
void unhooked_program_add(const struct note *note, const char *payload, size_t bytes);
void unhooked_program_reaped(const struct note *note);
/* If this process is a static program, it has been seen to hold this file open for writing. */
void unhooked_program_add_path(int pid, const char *path);
/* Returns false unless this process is a static program, which is then reported for that target. */
bool unhooked_program_report(int pid, const char *target);
/* With `last`, a static program whose end was not seen has escaped. */
void unhooked_programs_check(bool last);
