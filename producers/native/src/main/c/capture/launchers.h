/* Follows a job through srun and mpirun to other hosts. */
#pragma once
#include <stdbool.h>

/* Whether a program of this name belongs to a launcher. It may have a rank's variables, but is none. */
bool launchers_own(const char *name);

/*
 * For the library's constructor. Far from its origin a process gets a `run` of its own, and this does
 * not return. False means that it has none, and so nobody who would ship its journal.
 */
bool launchers_follow(char *const *arguments);
