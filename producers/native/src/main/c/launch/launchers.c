#include "launchers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/environment.h"
#include "common/identity.h"
#include "common/origin.h"
#include "common/sys.h"
#include "common/text.h"
#include "coverage/coverage_log.h"
#include "restart.h"

/* Characters that need no quoting, whether or not a shell reads them. */
#define SHELL_SAFE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@ "

static bool is_srun;
static struct rank enclosing_step;

/* A launcher's daemon may have a rank's variables, but is not a rank. */
static bool is_daemon(const char *name)
{
    static const char *const names[] = {
        "orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy", "pmi_proxy", "mpispawn", "palsd", "slurmstepd",
    };
    for (size_t i = 0; i < COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool is_mpi_launcher(const char *name)
{
    return starts_with(name, "mpirun") || starts_with(name, "mpiexec") || starts_with(name, "orterun") ||
           starts_with(name, "prterun");
}

static void copy_variables_for_open_mpi(void)
{
    /* Iterates by index: setting a variable may move the array, but keeps the order. */
    for (size_t i = 0; environ[i]; i++) {
        char *copy;
        if (starts_with(environ[i], "CHUNKWATCH_") && asprintf(&copy, OPEN_MPI_PREFIX "%s", environ[i]) > 0)
            putenv(copy);
    }
}

/*
 * Makes Open MPI start its daemon with the library preloaded. It splits this command at spaces, and may or may not
 * pass it to a shell, so nothing can be quoted.
 */
static void preload_in_daemon(const char *parameter, const char *daemon)
{
    const char *own = environment_value(environ, parameter), *preload = environment_value(environ, "LD_PRELOAD");
    static const char prefix[] = "/usr/bin/env LD_PRELOAD=";
    char *command;
    if (!preload || preload[strspn(preload, SHELL_SAFE_CHARACTERS)] || (own && strstr(own, CAPTURE_LIBRARY)) ||
        asprintf(&command, "%s%s %s", prefix, preload, own ? own : daemon) < 0)
        return;
    for (char *at = command + strlen(prefix); *preload; at++, preload++)
        *at = *preload == ' ' ? ':' : *preload;
    setenv(parameter, command, true);
    free(command);
}

/*
 * Over ssh, Open MPI's ranks get only the daemon's environment and the OMPI_ variables, so capture travels in
 * those. Asking for more with mca_base_env_list would make the user's own -x fatal, and a fork agent of ours would
 * end the job on a host that lacks it. A library that is missing there only causes a warning from the loader.
 */
static void prepare_open_mpi(void)
{
    copy_variables_for_open_mpi();
    preload_in_daemon("OMPI_MCA_orte_launch_agent", "orted");
    preload_in_daemon("PRTE_MCA_prte_launch_agent", "prted");
}

/* Also recognises the `env` command from preload_in_daemon, which under Slurm has the library preloaded itself. */
static bool is_or_becomes_daemon(char *const *arguments)
{
    const char *name = program_invocation_short_name;
    return is_daemon(name) || (strcmp(name, "env") == 0 && arguments[1] && arguments[2] &&
                               starts_with(arguments[1], "LD_PRELOAD=") && is_daemon(base_name(arguments[2])));
}

static bool task_has_yet_to_start(void)
{
    const char *pid = environment_value(environ, "SLURM_TASK_PID");
    char path[64], name[16] = "";
    snprintf(path, sizeof path, "/proc/%s/comm", pid ? pid : "self");
    int fd = sys_open(AT_FDCWD, path, O_RDONLY);
    if (fd < 0)
        return false;
    sys_pread(fd, name, sizeof name - 1, 0);
    sys_close(fd);
    return starts_with(name, "slurmstepd");
}

/* These scripts have a task's environment and must not claim its rank. The task inherits the prolog's variable. */
static bool is_task_prolog_or_epilog(void)
{
    const char *context = environment_value(environ, "SLURM_SCRIPT_CONTEXT");
    return context && (strcmp(context, "epilog_task") == 0 ||
                       (strcmp(context, "prolog_task") == 0 && task_has_yet_to_start()));
}

bool launchers_restart_if_remote(char *const *arguments)
{
    if (is_task_prolog_or_epilog())
        return false;
    const char *origin = environment_value(environ, ORIGIN_VARIABLE);
    bool is_at_origin = origin ? origin_is_on_this_host(origin) && !origin_is_in_another_allocation(origin)
                               : !environment_value(environ, OPEN_MPI_PREFIX ORIGIN_VARIABLE);
    const char *watch = environment_value(environ, "CHUNKWATCH_WATCH");
    if (!is_at_origin && !is_or_becomes_daemon(arguments) && !(watch && strcmp(watch, "no") == 0))
        restart_under_run(CONTINUATION_MODE, arguments);
    return is_at_origin;
}

static bool starts_ranks_through_slurm(char *const *arguments)
{
    if (strcmp(program_invocation_short_name, "srun") != 0)
        return false;
    while (*arguments && !is_daemon(base_name(*arguments)))
        arguments++;
    return !*arguments;
}

static void name_launch(void)
{
    char name[17];
    struct text text = text_in(name, sizeof name);
    text_add_number(&text, random_bits(), 16);
    setenv(LAUNCH_VARIABLE, name, true);
}

/* A rank reports itself as watched, and a launcher is made to pass capture on. */
static bool start(char *const *arguments)
{
    if (!coverage_log_exists() || is_or_becomes_daemon(arguments))
        return false;
    struct rank rank = rank_claim(environ);
    coverage_log_rank(&rank, true);
    if ((is_srun = starts_ranks_through_slurm(arguments)))
        enclosing_step = rank_of_whole_step(environ);
    if (is_mpi_launcher(program_invocation_short_name)) {
        name_launch();
        prepare_open_mpi();
    }
    return true;
}

/* srun reports its step as it exits, because none of the ranks may have been watched. */
static void report_step_at_exit(int status, bool flushes_streams)
{
    (void)flushes_streams;
    /* A task whose program cannot be started exits with the errno. Such a step is not reported. */
    if (!is_srun || status == ENOENT || status == EACCES || !rank_counting_is_on(environ))
        return;
    struct rank step = rank_of_whole_step(environ);
    if (strcmp(step.launch, enclosing_step.launch) != 0)
        coverage_log_rank(&step, false);
}

/* An excluded rank reports itself too, or it would count as missing. */
const struct module launchers_module = {.start = start, .starts_when_excluded = true, .exiting = report_step_at_exit};
