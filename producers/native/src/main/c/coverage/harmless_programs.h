/* The programs that are known, or that the user has declared, to write no job data. */
#pragma once
#include <stdbool.h>

#define HARMLESS_VARIABLE "CHUNKWATCH_HARMLESS"
#define HARMLESS_ADVICE ", or add its name to " HARMLESS_VARIABLE " if it writes no data."

/* Copies the user's list, as the job may clear its environment later. */
void harmless_programs_configure(char *const *environment);
bool is_harmless_program(const char *name);
/* Also consults the list in the environment that the program is about to get. */
bool is_harmless(const char *name, char *const *environment);

/* Whether a list that is separated by colons, commas or spaces has this name. */
bool list_contains(const char *list, const char *name);
