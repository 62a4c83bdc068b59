/*
 * - CHUNKWATCH_CLUSTER: the job's cluster, or "-". It stays set when a part of the job loses Slurm's variables.
 * - CHUNKWATCH_ARRAY: ARRAY/JOB, where JOB is the Slurm job that SLURM_ARRAY_* belong to, or empty if that is not
 *   known. Slurm passes those variables on to a job that a task submits, and we must not unset them.
 * - CHUNKWATCH_EXECUTION: identifies this execution of a PBS job's script, since a rerun has the same job id.
 */
#include "job_variables.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/origin.h"
#include "common/text.h"
#include "scheduler.h"
#include "util.h"

void job_variables_drop_inherited(void)
{
    const char *origin = env_value(ORIGIN_VARIABLE);
    if (origin && *origin_allocation(origin) && origin_is_in_another_allocation(origin)) {
        unsetenv("CHUNKWATCH_RUN");
        unsetenv("CHUNKWATCH_JOB");
        unsetenv("CHUNKWATCH_CLUSTER");
        unsetenv("CHUNKWATCH_EXECUTION");
        unsetenv("CHUNKWATCH_DEADLINE_MILLIS");
    }
}

void job_variables_export_allocation(void)
{
    const char *array = env_value("SLURM_ARRAY_JOB_ID"), *id = env_value("SLURM_JOB_ID");
    if (array && id && !scheduler_array_owner(array)) {
        bool is_task = strcmp(array, id) == 0 || !scheduler_denies_array(id);
        setenv("CHUNKWATCH_ARRAY", format_string("%s/%s", array, is_task ? id : ""), true);
    }
    if (!id && env_value("PBS_JOBID") && !env_value("CHUNKWATCH_EXECUTION"))
        setenv("CHUNKWATCH_EXECUTION", scheduler_pbs_execution(), true);
}

void job_variables_export_job(const char *job)
{
    const char *outer = env_value("CHUNKWATCH_JOB"), *cluster = env_value("SLURM_CLUSTER_NAME");
    bool is_same_job = outer && strcmp(outer, job) == 0;
    setenv("CHUNKWATCH_CLUSTER", cluster ? cluster : "-", cluster && !is_same_job);
    setenv("CHUNKWATCH_JOB", job, true);
}
