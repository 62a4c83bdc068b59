/* Which rank of which launch a process belongs to, by its environment. */
#pragma once
#include <stdbool.h>

/* Hydra gives its launches no name, so they get one from us. */
#define LAUNCH_VARIABLE "CHUNKWATCH_LAUNCH"
/* Keeps all but a rank's first process from answering for it. As "off", it keeps them all. */
#define CLAIM_VARIABLE "CHUNKWATCH_RANKS"
/* A digest for each kind of launcher. It is overwritten in place, which even a shell goes along with. */
#define NOTHING_CLAIMED "000000000000000000000000"

struct rank {
    char launch[96]; /* empty if it is no rank */
    int number;      /* -1 for the launch as a whole */
    int of;
    bool by_slurm;
    bool spans_hosts; /* as far as an MPI launcher tells */
};

/* All of these are safe in a child of vfork. */
struct rank rank_in(char *const *environment);
/* The step that srun has started, by srun's own environment. With --preserve-env its size is the job's. */
struct rank rank_of_whole_step(char *const *environment);
/* The rank, if this is its first process; the environment then says that there has been one. */
struct rank rank_claim(char *const *environment);
bool rank_counting_is_on(char *const *environment);
