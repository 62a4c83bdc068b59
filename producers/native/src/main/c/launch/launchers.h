/* Follows a job through srun and mpirun to other hosts. */
#pragma once
#include "core/module.h"

extern const struct module launchers_module;

/*
 * For the library's constructor. Far from its origin a process gets a `run` of its own, and this does
 * not return. False means that it is not to be watched: it has none, or is no part of the job.
 */
bool launchers_restart_if_remote(char *const *arguments);
