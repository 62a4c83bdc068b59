/* Follows a job through srun and mpirun to other hosts. */
#pragma once
#include <stdbool.h>

/*
 * For the library's constructor. Far from its origin a process gets a `run` of its own, and this does
 * not return. False means that it is not to be watched: it has none, or is no part of the job.
 */
bool launchers_follow(char *const *arguments);
/* Once the roll is known: a rank answers it, and a launcher is made to pass capture on. */
void launchers_begin(char *const *arguments);
/* As srun exits it tells of its step, all of whose ranks may have escaped. */
void launchers_end(int status);
