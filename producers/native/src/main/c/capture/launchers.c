#include "launchers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/environment.h"
#include "common/origin.h"
#include "common/sys.h"
#include "common/text.h"
#include "restart.h"

/* What means the same to every shell and to none. */
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@ "

bool launchers_own(const char *name)
{
    static const char *const names[] = {
        "orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy", "pmi_proxy", "mpispawn", "palsd", "slurmstepd",
    };
    for (size_t i = 0; i < COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool may_be_open_mpis_launcher(const char *name)
{
    return starts_with(name, "mpirun") || starts_with(name, "mpiexec") || starts_with(name, "orterun") ||
           starts_with(name, "prterun");
}

static void copy_variables_for_open_mpi(void)
{
    /* Setting a variable moves the array, but keeps the order. */
    for (size_t i = 0; environ[i]; i++) {
        char *copy;
        if (starts_with(environ[i], "CHUNKWATCH_") && asprintf(&copy, OPEN_MPI_PREFIX "%s", environ[i]) > 0)
            putenv(copy);
    }
}

/* Open MPI splits the command at spaces, and may or may not hand it to a shell. */
static void preload_in_daemon(const char *parameter, const char *daemon)
{
    const char *own = environment_value(environ, parameter), *preload = environment_value(environ, "LD_PRELOAD");
    static const char prefix[] = "/usr/bin/env LD_PRELOAD=";
    char *command;
    if (!preload || preload[strspn(preload, PLAIN)] || (own && strstr(own, CAPTURE_LIBRARY)) ||
        asprintf(&command, "%s%s %s", prefix, preload, own ? own : daemon) < 0)
        return;
    for (char *at = command + strlen(prefix); *preload; at++, preload++)
        *at = *preload == ' ' ? ':' : *preload;
    setenv(parameter, command, true);
    free(command);
}

/*
 * Over ssh its ranks get only the daemon's environment and the OMPI_ variables. Asking for more with
 * mca_base_env_list would make the user's own -x fatal, and a fork agent of ours would end the job on
 * a host that lacks it. A library that is missing there costs only the loader's warning.
 */
static void prepare_open_mpi(void)
{
    copy_variables_for_open_mpi();
    preload_in_daemon("OMPI_MCA_orte_launch_agent", "orted");
    preload_in_daemon("PRTE_MCA_prte_launch_agent", "prted");
}

/* Under Slurm, the command that preload_in_daemon makes is itself preloaded. */
static bool starts_daemon(char *const *arguments)
{
    return strcmp(program_invocation_short_name, "env") == 0 && arguments[1] && arguments[2] &&
           starts_with(arguments[1], "LD_PRELOAD=") && launchers_own(base_name(arguments[2]));
}

bool launchers_follow(char *const *arguments)
{
    const char *name = program_invocation_short_name;
    const char *origin = FIRST_IN(environ, ORIGIN_VARIABLE, OPEN_MPI_PREFIX ORIGIN_VARIABLE);
    if (!origin)
        return true;
    bool at_home = origin_is_on_this_host(origin) && !origin_is_in_another_allocation(origin) &&
                   environment_value(environ, ORIGIN_VARIABLE);
    if (at_home && may_be_open_mpis_launcher(name))
        prepare_open_mpi();
    if (!at_home && !launchers_own(name) && !starts_daemon(arguments))
        restart_under_run(BRANCH_MODE, arguments);
    return at_home;
}
