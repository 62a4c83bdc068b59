/* Sets the variables that tell writers and the agent which job, cluster, array and attempt a run is part of. */
#pragma once
#include <stdbool.h>

/* Unsets the variables that were inherited from the run of a job that submitted this one. */
void job_variables_drop_inherited(void);
/* Sets CHUNKWATCH_ARRAY and CHUNKWATCH_EXECUTION. Call it before naming the job. May take two seconds. */
void job_variables_export_allocation(void);
/* Sets CHUNKWATCH_JOB and CHUNKWATCH_CLUSTER, for a run that begins here. */
void job_variables_export_job(const char *job);
