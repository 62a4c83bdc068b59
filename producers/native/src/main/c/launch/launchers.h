/* Follows a job through srun and mpirun to other hosts. */
#pragma once
#include "core/module.h"

extern const struct module launchers_module;

/*
 * For the library's constructor. A process on another host or in another allocation than its origin
 * (common/origin.h) is restarted under a `run` of its own, and then this does not return. Returns false if the
 * process is not to be watched: it has no `run`, or is not part of the job.
 */
bool launchers_restart_if_remote(char *const *arguments);
