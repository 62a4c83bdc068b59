/* Reads from a process's environment which rank of which launch it is. A launch is one srun, mpirun or mpiexec. */
#pragma once
#include <stdbool.h>

/* The id that we give to a launch of Hydra (MPICH's mpiexec), which exports none of its own. */
#define LAUNCH_VARIABLE "CHUNKWATCH_LAUNCH"
/* Ensures that only the first process of a rank reports that rank. The value "off" turns rank counting off. */
#define CLAIM_VARIABLE "CHUNKWATCH_RANKS"
/* Its value is one hash for each kind of launcher. That is overwritten in place, which works even in a shell. */
#define NOTHING_CLAIMED "000000000000000000000000"

struct rank {
    char launch[96]; /* empty if the process is no rank */
    int number;      /* -1 for the launch as a whole */
    int of;
    bool by_slurm;
    bool spans_hosts; /* known only under an MPI launcher */
};

/* All of these are safe in a child of vfork. */
struct rank rank_in(char *const *environment);
/* The step that srun has started, from srun's own environment. With --preserve-env, its size is the job's. */
struct rank rank_of_whole_step(char *const *environment);
/* Returns the rank if this is its first process, and marks it as claimed in the environment. Otherwise no rank. */
struct rank rank_claim(char *const *environment);
bool rank_counting_is_on(char *const *environment);
