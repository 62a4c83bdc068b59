#include "rank.h"

#include <string.h>

#include "common/environment.h"
#include "common/sys.h"
#include "common/text.h"

enum { HASH_DIGITS = 8 };

/* -1 if the variable is no number, or has ten digits like Slurm's batch, extern and interactive steps. */
static int number_in(char *const *environment, const char *name)
{
    const char *text = environment_value(environment, name);
    size_t digits = text ? strspn(text, "0123456789") : 0;
    if (digits == 0 || digits > 9 || text[digits])
        return -1;
    int number = 0;
    while (*text)
        number = number * 10 + *text++ - '0';
    return number;
}

static struct rank make_rank(const char *launcher, const char *id, int step, int number, int of)
{
    struct rank rank = {.number = number, .of = of};
    if (!id || of < 1 || number >= of || strpbrk(id, "\t\n"))
        return rank;
    struct text launch = text_in(rank.launch, sizeof rank.launch);
    text_add(&launch, launcher);
    text_add(&launch, id);
    if (step >= 0) {
        text_add(&launch, ".");
        text_add_number(&launch, (uint64_t)step, 10);
    }
    return rank;
}

static struct rank of_mpi(const char *launcher, const char *id, int number, int of, int on_this_host)
{
    struct rank rank = make_rank(launcher, number < 0 || on_this_host < 1 ? NULL : id, -1, number, of);
    rank.spans_hosts = on_this_host < of;
    return rank;
}

static struct rank of_open_mpi(char *const *environment)
{
    return of_mpi("mpirun ", environment_value(environment, "PMIX_NAMESPACE"),
                  number_in(environment, "OMPI_COMM_WORLD_RANK"), number_in(environment, "OMPI_COMM_WORLD_SIZE"),
                  number_in(environment, "OMPI_COMM_WORLD_LOCAL_SIZE"));
}

static struct rank of_hydra(char *const *environment)
{
    return of_mpi("mpiexec ", environment_value(environment, LAUNCH_VARIABLE), number_in(environment, "PMI_RANK"),
                  number_in(environment, "PMI_SIZE"), number_in(environment, "MPI_LOCALNRANKS"));
}

/*
 * Requires a step id, as a batch script has SLURM_PROCID and SLURM_NTASKS too. Heterogeneous steps are skipped, as
 * their parts are numbered separately.
 */
static struct rank of_step(char *const *environment, const char *size)
{
    int step = number_in(environment, "SLURM_STEP_ID");
    bool counts = step >= 0 && !environment_value(environment, "SLURM_HET_SIZE");
    struct rank rank = make_rank("srun ", counts ? environment_value(environment, "SLURM_JOB_ID") : NULL, step, -1,
                                 number_in(environment, size));
    rank.by_slurm = true;
    return rank;
}

struct rank rank_of_whole_step(char *const *environment)
{
    return of_step(environment, "SLURM_NTASKS");
}

static struct rank of_slurm(char *const *environment)
{
    struct rank rank = of_step(environment, "SLURM_STEP_NUM_TASKS");
    rank.number = number_in(environment, "SLURM_PROCID");
    return rank.number >= 0 && rank.number < rank.of ? rank : (struct rank){0};
}

/* Slurm comes last, because an MPI launcher's daemon passes the variables of its own step on to every rank. */
static struct rank (*const LAUNCHERS[])(char *const *) = {of_open_mpi, of_hydra, of_slurm};

_Static_assert(sizeof NOTHING_CLAIMED == COUNT(LAUNCHERS) * HASH_DIGITS + 1, "a digest for each kind");

struct rank rank_in(char *const *environment)
{
    struct rank rank = {0};
    for (size_t i = 0; i < COUNT(LAUNCHERS) && !*rank.launch; i++)
        rank = LAUNCHERS[i](environment);
    return rank;
}

bool rank_counting_is_on(char *const *environment)
{
    const char *claims = environment_value(environment, CLAIM_VARIABLE);
    return claims && strlen(claims) == strlen(NOTHING_CLAIMED);
}

struct rank rank_claim(char *const *environment)
{
    struct rank claimed = {0};
    if (!rank_counting_is_on(environment))
        return claimed;
    char *claim = environment_value(environment, CLAIM_VARIABLE);
    for (size_t i = 0; i < COUNT(LAUNCHERS); i++, claim += HASH_DIGITS) {
        struct rank rank = LAUNCHERS[i](environment);
        char hash[HASH_DIGITS + 1];
        struct text text = text_in(hash, sizeof hash);
        text_add_number(&text, ((uint32_t)hash_string(rank.launch) + (uint32_t)rank.number) | UINT32_C(1) << 31, 16);
        if (!*rank.launch || memcmp(claim, hash, HASH_DIGITS) == 0)
            continue;
        memcpy(claim, hash, HASH_DIGITS);
        claimed = *claimed.launch ? claimed : rank;
    }
    return claimed;
}
