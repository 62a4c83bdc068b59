#include "apptainer.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

#include "apptainer_arguments.h"
#include "common/container.h"
#include "common/environment.h"
#include "common/identity.h"
#include "common/journal.h"
#include "common/mountinfo.h"
#include "common/origin.h"
#include "common/string_list.h"
#include "common/sys.h"
#include "coverage/coverage_log.h"
#include "util.h"

/* container.sh knows these places too. It sorts after the image's own scripts. */
#define LIBEXEC_INSIDE "/.chunkwatch/libexec"
#define SPOOL_INSIDE "/.chunkwatch/spool"
#define SCRIPT_INSIDE "/.singularity.d/env/zz-chunkwatch.sh"

static bool escapes(const char *cause, const char *advice)
{
    roll_note_escape(environ, cause, advice);
    return false;
}

static bool is_turned_off(const char *file, const char *directive)
{
    struct stat status;
    FILE *lines = sys_stat(AT_FDCWD, file, &status, 0) && S_ISREG(status.st_mode) ? fopen(file, "re") : NULL;
    bool off = false;
    for (char line[256], value[8]; lines && fgets(line, sizeof line, lines);)
        if (sscanf(line, formatted(" %s = %%7s", directive), value) == 1)
            off = strcmp(value, "no") == 0;
    if (lines)
        fclose(lines);
    return off;
}

/* Without an overlay or an underlay, a bind to a place that the image lacks is fatal. */
static bool site_allows_binds(const char *program, const char *file)
{
    if (!file) {
        char *real = resolved(program);
        const char *name = formatted("%s", base_name(real)), *prefix = dirname(dirname(real));
        file = formatted("%s/etc/%s/%s.conf", prefix, name, name);
        file = sys_exists(file) ? file : formatted("/etc/%s/%s.conf", name, name);
    }
    return !is_turned_off(file, "user bind control") &&
           !(is_turned_off(file, "enable overlay") && is_turned_off(file, "enable underlay"));
}

/* A bind knows no quoting that all versions share, and one whose source is missing is fatal. */
static bool can_bind(const char *path)
{
    return !strpbrk(path, ",:^\\\n") && !ends_with(path, " ") && access(path, R_OK) == 0;
}

static void add_variables(struct text *parcel, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (variable(names[i]))
            parcel_add(parcel, formatted("%s=%s", names[i], variable(names[i])));
}

/* NULL if the host's mounts cannot be told in one variable. */
static const char *pack(void)
{
    static const char *const settings[] = {
        "CHUNKWATCH_RUN", "CHUNKWATCH_JOB", "CHUNKWATCH_SHARED", "CHUNKWATCH_DIGESTS", "CHUNKWATCH_PLACING",
        "CHUNKWATCH_GUARD_MILLIS", "CHUNKWATCH_DEADLINE_MILLIS", "CHUNKWATCH_HARMLESS", CLAIM_VARIABLE,
    };
    static const char *const for_journals[] = SPOOL_VARIABLES;
    static const char *const for_rank[] = {
        "SLURM_STEP_ID", "SLURM_STEP_NUM_TASKS", "SLURM_HET_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
        LAUNCH_VARIABLE,
    };
    static char bytes[PARCEL_BYTES];
    struct text parcel = text_in(bytes, sizeof bytes);
    parcel_add(&parcel, "CHUNKWATCH_SPOOL=" SPOOL_INSIDE);
    add_variables(&parcel, settings, COUNT(settings));
    parcel_add(&parcel, "");
    parcel_add(&parcel, identity_read()->host);
    add_variables(&parcel, for_journals, COUNT(for_journals));
    add_variables(&parcel, for_rank, COUNT(for_rank));
    parcel_add(&parcel, "");
    const struct mount_info *mount = mountinfo_read();
    for (; mount && mount->point; mount++) {
        parcel_add(&parcel, mount->device);
        parcel_add(&parcel, mount->root);
        parcel_add(&parcel, mount->point);
    }
    return mount && !parcel.cut ? bytes : NULL;
}

/* Apptainer passes these on even under --cleanenv, and complains of the older name alone. */
static void pass(const char *name, const char *value)
{
    /* Unless told otherwise, it evaluates them. */
    if (!strpbrk(value, "$`\\")) {
        setenv(formatted("APPTAINERENV_%s", name), value, true);
        setenv(formatted("SINGULARITYENV_%s", name), value, true);
    }
}

/* What container.sh needs to note an escape without the library. */
static void pass_roll(void)
{
    if (variable(ROLL_VARIABLE))
        pass(ROLL_VARIABLE, formatted(SPOOL_INSIDE "/%s", base_name(variable(ROLL_VARIABLE))));
    struct rank rank = rank_in(environ);
    if (*rank.launch && rank_is_counted(environ))
        pass("CHUNKWATCH_RANK_ESCAPED",
             formatted(ROLL_RANK "\t%s\t%d\t%d\t0\t%d", rank.launch, rank.number, rank.of, rank.spans_hosts));
}

static bool hand_over(void)
{
    const char *parcel = pack();
    if (!parcel)
        return escapes("the host's mounts could not be listed for a container", "Use a node with fewer mounts.");
    pass(ENTERING_VARIABLE, parcel);
    pass_roll();
    return true;
}

/* `run` removes it with the roll. */
static const char *mark_of(const char *instance)
{
    const char *roll = variable(ROLL_VARIABLE);
    return roll ? formatted("%s.instance-%016jx", roll, (uintmax_t)hash_string(instance)) : "";
}

/* An instance has its binds from its start. */
static void join(const char *instance)
{
    if (sys_exists(mark_of(instance)))
        hand_over();
    else
        escapes(formatted("the instance %.*s was not started under capture by this run",
                          (int)strcspn(instance, "\t\n"), instance),
                "Start the instance inside the same 'chunkwatch run'.");
}

static bool prepare(const char *program, const struct apptainer_line *line, const char *script, const char *spool)
{
    if (line->obstacle)
        return escapes(formatted("a container was started with %s", line->obstacle),
                       "Do without it; --writable-tmpfs and --overlay are watched.");
    if (!site_allows_binds(program, line->configuration))
        return escapes("Apptainer's configuration lets nothing be bound into a container",
                       "Ask the site for 'user bind control' and an overlay or underlay.");
    if (!can_bind(script) || !can_bind(spool))
        return escapes("Chunkwatch or its spool could not be bound into a container",
                       "Keep both at paths without commas, colons, carets and backslashes.");
    return hand_over();
}

static char **with_option(char **arguments, int at, const char *option)
{
    int count = 0;
    while (arguments[count++])
        continue;
    char **longer = calloc((size_t)count + 1, sizeof *longer);
    for (int i = 0; longer && i <= count; i++)
        longer[i] = i == at ? (char *)option : arguments[i - (i > at)];
    return longer ? longer : arguments;
}

static char **start(const char *program, char **arguments, const struct apptainer_line *line)
{
    const char *libexec = dirname(resolved("/proc/self/exe")), *spool = variable("CHUNKWATCH_SPOOL");
    const char *script = formatted("%s/portable/container.sh", libexec);
    if (!prepare(program, line, script, spool))
        return arguments;
    if (line->starts)
        sys_close(sys_open(AT_FDCWD, mark_of(line->starts), O_WRONLY | O_CREAT | O_NOFOLLOW));
    const char *binds = "--bind=%s:" LIBEXEC_INSIDE ":ro,%s:" SCRIPT_INSIDE ":ro,%s:" SPOOL_INSIDE;
    return with_option(arguments, line->options_at, formatted(binds, libexec, script, spool));
}

void apptainer_become(const char *program, char **arguments)
{
    struct apptainer_line line = apptainer_line_parse(arguments);
    roll_configure(environ);
    if (line.options_at && variable("CHUNKWATCH_SPOOL")) {
        if (line.joins)
            join(line.joins);
        else
            arguments = start(program, arguments, &line);
    }
    container_withdraw_capture();
    if (!variable("LD_PRELOAD"))
        unsetenv("LD_PRELOAD");
    /* Under --hostname, a process would think itself on another host. */
    unsetenv(ORIGIN_VARIABLE);
    unsetenv(OPEN_MPI_PREFIX ORIGIN_VARIABLE);
    syscall(SYS_execve, program, arguments, environ);
    say("cannot start %s: %s", program, strerror(errno));
    exit(126);
}
