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
#include "coverage/exclusions.h"
#include "util.h"

/* container.sh uses these paths too. Its name sorts after the image's own scripts. */
#define LIBEXEC_INSIDE "/.chunkwatch/libexec"
#define SPOOL_INSIDE "/.chunkwatch/spool"
#define SCRIPT_INSIDE "/.singularity.d/env/zz-chunkwatch.sh"

static bool report_unwatched(const char *cause, const char *advice)
{
    coverage_log_unwatched(environ, cause, advice);
    return false;
}

static bool is_turned_off(const char *file, const char *directive)
{
    struct stat status;
    FILE *lines = sys_stat(AT_FDCWD, file, &status, 0) && S_ISREG(status.st_mode) ? fopen(file, "re") : NULL;
    bool off = false;
    for (char parsed[256], value[8]; lines && fgets(parsed, sizeof parsed, lines);)
        if (sscanf(parsed, format_string(" %s = %%7s", directive), value) == 1)
            off = strcmp(value, "no") == 0;
    if (lines)
        fclose(lines);
    return off;
}

/* Checks the site's configuration. Without an overlay or underlay, a bind to a path that the image lacks is fatal. */
static bool site_allows_binds(const char *program, const char *file)
{
    if (!file) {
        char *real = resolve_path(program);
        const char *name = format_string("%s", base_name(real)), *prefix = dirname(dirname(real));
        file = format_string("%s/etc/%s/%s.conf", prefix, name, name);
        file = sys_exists(file) ? file : format_string("/etc/%s/%s.conf", name, name);
    }
    return !is_turned_off(file, "user bind control") &&
           !(is_turned_off(file, "enable overlay") && is_turned_off(file, "enable underlay"));
}

/* --bind has no quoting that all versions share, and a missing source is fatal. */
static bool can_bind(const char *path)
{
    return !strpbrk(path, ",:^\\\n") && !ends_with(path, " ") && access(path, R_OK) == 0;
}

static void add_variables(struct text *list, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (env_value(names[i]))
            string_list_add(list, format_string("%s=%s", names[i], env_value(names[i])));
}

/* The value of CONTAINER_PROBE_VARIABLE, or NULL if the host's mounts cannot be read or do not fit. */
static const char *describe_host(void)
{
    static const char *const settings[] = {
        "CHUNKWATCH_RUN", "CHUNKWATCH_JOB", "CHUNKWATCH_SHARED", "CHUNKWATCH_DIGESTS", "CHUNKWATCH_PLACING",
        "CHUNKWATCH_GUARD_MILLIS", "CHUNKWATCH_DEADLINE_MILLIS", "CHUNKWATCH_HARMLESS", CLAIM_VARIABLE,
        EXCLUDED_FOLDERS_VARIABLE, EXCLUDED_PROGRAMS_VARIABLE, INSIDE_EXCLUDED_VARIABLE,
    };
    static const char *const for_journals[] = SPOOL_VARIABLES;
    static const char *const for_rank[] = {
        "SLURM_STEP_ID", "SLURM_STEP_NUM_TASKS", "SLURM_HET_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
        LAUNCH_VARIABLE,
    };
    static char bytes[MAX_STRING_LIST_BYTES];
    struct text list = text_in(bytes, sizeof bytes);
    string_list_add(&list, "CHUNKWATCH_SPOOL=" SPOOL_INSIDE);
    add_variables(&list, settings, COUNT(settings));
    string_list_add(&list, "");
    string_list_add(&list, identity_read()->host);
    add_variables(&list, for_journals, COUNT(for_journals));
    add_variables(&list, for_rank, COUNT(for_rank));
    string_list_add(&list, "");
    const struct mount_info *mount = mountinfo_read();
    for (; mount && mount->point; mount++) {
        string_list_add(&list, mount->device);
        string_list_add(&list, mount->root);
        string_list_add(&list, mount->point);
    }
    return mount && !list.cut ? bytes : NULL;
}

/* Sets a variable in the container, even under --cleanenv. Apptainer warns if only the Singularity name is set. */
static void pass_variable(const char *name, const char *value)
{
    /* Skips values with shell syntax, as Apptainer evaluates them by default. */
    if (!strpbrk(value, "$`\\")) {
        setenv(format_string("APPTAINERENV_%s", name), value, true);
        setenv(format_string("SINGULARITYENV_%s", name), value, true);
    }
}

/* Passes what container.sh needs to report an unwatched container without the library. */
static void pass_coverage_log(void)
{
    if (env_value(COVERAGE_LOG_VARIABLE))
        pass_variable(COVERAGE_LOG_VARIABLE,
                      format_string(SPOOL_INSIDE "/%s", base_name(env_value(COVERAGE_LOG_VARIABLE))));
    struct rank rank = rank_in(environ);
    if (*rank.launch && rank_counting_is_on(environ))
        pass_variable("CHUNKWATCH_RANK_ESCAPED", format_string(COVERAGE_RANK_LINE "\t%s\t%d\t%d\t0\t%d", rank.launch,
                                                               rank.number, rank.of, rank.spans_hosts));
}

static bool pass_host_description(void)
{
    const char *list = describe_host();
    if (!list)
        return report_unwatched("the host's mounts could not be listed for a container",
                                "Use a node with fewer mounts.");
    pass_variable(CONTAINER_PROBE_VARIABLE, list);
    pass_coverage_log();
    return true;
}

/* The file that shows that this run started the instance. `run` removes it with the coverage log. */
static const char *instance_marker_path(const char *instance)
{
    const char *log = env_value(COVERAGE_LOG_VARIABLE);
    return log ? format_string("%s.instance-%016jx", log, (uintmax_t)hash_string(instance)) : "";
}

/* Binds cannot be added to a running instance, so it is watched only if this run started it. */
static void join(const char *instance)
{
    if (sys_exists(instance_marker_path(instance)))
        pass_host_description();
    else
        report_unwatched(format_string("the instance %.*s was not started under capture by this run",
                                       (int)strcspn(instance, "\t\n"), instance),
                         "Start the instance inside the same 'chunkwatch run'.");
}

static bool prepare(const char *program, const struct apptainer_arguments *parsed, const char *script,
                    const char *spool)
{
    if (parsed->obstacle)
        return report_unwatched(format_string("a container was started with %s", parsed->obstacle),
                                "Do without it; --writable-tmpfs and --overlay are watched.");
    if (!site_allows_binds(program, parsed->configuration))
        return report_unwatched("Apptainer's configuration lets nothing be bound into a container",
                                "Ask the site for 'user bind control' and an overlay or underlay.");
    if (!can_bind(script) || !can_bind(spool))
        return report_unwatched("Chunkwatch or its spool could not be bound into a container",
                                "Keep both at paths without commas, colons, carets and backslashes.");
    return pass_host_description();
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

static char **start(const char *program, char **arguments, const struct apptainer_arguments *parsed)
{
    const char *libexec = dirname(resolve_path("/proc/self/exe")), *spool = env_value("CHUNKWATCH_SPOOL");
    const char *script = format_string("%s/portable/container.sh", libexec);
    if (!prepare(program, parsed, script, spool))
        return arguments;
    if (parsed->starts)
        sys_close(sys_open(AT_FDCWD, instance_marker_path(parsed->starts), O_WRONLY | O_CREAT | O_NOFOLLOW));
    const char *binds = "--bind=%s:" LIBEXEC_INSIDE ":ro,%s:" SCRIPT_INSIDE ":ro,%s:" SPOOL_INSIDE;
    return with_option(arguments, parsed->options_at, format_string(binds, libexec, script, spool));
}

void apptainer_exec(const char *program, char **arguments)
{
    struct apptainer_arguments parsed = apptainer_arguments_parse(arguments);
    coverage_log_configure(environ);
    if (parsed.options_at && env_value("CHUNKWATCH_SPOOL")) {
        if (parsed.joins)
            join(parsed.joins);
        else
            arguments = start(program, arguments, &parsed);
    }
    container_remove_preload();
    if (!env_value("LD_PRELOAD"))
        unsetenv("LD_PRELOAD");
    /* Under --hostname, a process would otherwise conclude that it is on another host. */
    unsetenv(ORIGIN_VARIABLE);
    unsetenv(OPEN_MPI_PREFIX ORIGIN_VARIABLE);
    syscall(SYS_execve, program, arguments, environ);
    print_message("cannot start %s: %s", program, strerror(errno));
    exit(126);
}
