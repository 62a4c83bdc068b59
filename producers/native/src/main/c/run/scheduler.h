/* What a batch scheduler or an MPI launcher says about this job. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* The name from CHUNKWATCH_JOB or the scheduler, which the user knows; or NULL. */
const char *scheduler_known_job_name(void);
/* A name that all tasks and ranks of a job agree on. Without a scheduler or launcher, a new name. */
const char *scheduler_job_name(const char *command);
/* The id of the Slurm array that this job is a task of, or NULL. */
const char *scheduler_array_id(void);
/* The JOB of CHUNKWATCH_ARRAY (see job_variables.c), or NULL if that variable is not about this array. */
const char *scheduler_array_owner(const char *array);
/* Whether Slurm says that this job is not a task of an array. May take two seconds. */
bool scheduler_denies_array(const char *id);
/* A name that the steps of a PBS job agree on, and that changes when the job is rerun. */
const char *scheduler_pbs_execution(void);
/* The wall time that is left, or 0 if that is not known. May take two seconds. */
int64_t scheduler_millis_left(void);
/* Whether the allocation, or the launch that this is a rank of, has other hosts than this. */
bool scheduler_spans_hosts(void);
/* A name for the launch of MPICH's mpiexec that this is a rank of, or NULL. */
const char *scheduler_hydra_launch(void);
/* False if the step's variables only come from an interactive shell, or from the shell that submitted the job. */
bool scheduler_step_is_a_launch(void);
/* True for rank 0, and for a process that is no rank at all. */
bool scheduler_is_first_rank(void);
