/* Which job, cluster, array and attempt a run is part of. Its writers and the agent learn that from variables. */
#pragma once
#include <stdbool.h>

/* Unsets what was inherited from the run of a job that submitted this one. */
void job_variables_drop_inherited(void);
/* Sets CHUNKWATCH_ARRAY and CHUNKWATCH_EXECUTION. Must come before a job is named, and may take two seconds. */
void job_variables_export_allocation(void);
/* Sets CHUNKWATCH_JOB and CHUNKWATCH_CLUSTER, for a run that begins here. */
void job_variables_export_job(const char *job);
