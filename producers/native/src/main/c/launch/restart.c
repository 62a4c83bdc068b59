#include "restart.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "common/environment.h"
#include "common/sys.h"
#include "common/text.h"

#define SELF "/proc/self/exe"

/* Room for 8,192 processors. */
static struct affinity {
    unsigned long bits[128];
} at_start;

static const struct affinity *kept_affinity(void)
{
    return &at_start;
}

/*
 * Saves the CPU affinity as early as possible. An OpenMP library's constructor runs before ours and may bind this
 * thread to one core, and the restarted program would inherit that. Only an ifunc resolver runs earlier.
 */
__attribute__((no_sanitize("address", "thread", "undefined"))) static __typeof__(&kept_affinity) keep_affinity(void)
{
    syscall(SYS_sched_getaffinity, 0, sizeof at_start, &at_start);
    return kept_affinity;
}

static const struct affinity *affinity_at_start(void) __attribute__((ifunc("keep_affinity")));

/*
 * Renames LD_PRELOAD. The job's own preloads may need symbols of the job's program, so they must not load into
 * `run`.
 */
static char **environment_for_run(void)
{
    size_t count = 0;
    while (environ[count++])
        continue;
    char **copy = malloc(count * sizeof *copy);
    for (size_t i = 0; copy && i < count; i++) {
        bool preloads = environ[i] && starts_with(environ[i], "LD_PRELOAD=");
        if (!preloads || asprintf(&copy[i], SAVED_PRELOAD_VARIABLE "%s", strchr(environ[i], '=')) < 0)
            copy[i] = environ[i];
    }
    return copy;
}

static bool is_this_program(const char *path)
{
    struct stat self, named;
    return path && sys_stat(AT_FDCWD, SELF, &self, 0) && sys_stat(AT_FDCWD, path, &named, 0) &&
           self.st_dev == named.st_dev && self.st_ino == named.st_ino;
}

/* The program's path. Prefers the name that it was started with, which ps shows, unless that is a script's. */
static const char *this_program(char resolved[PATH_MAX])
{
    const char *named = (const char *)getauxval(AT_EXECFN);
    if (is_this_program(named) && !starts_with(named, "/proc/"))
        return named;
    return realpath(SELF, resolved) && is_this_program(resolved) ? resolved : NULL;
}

static bool find_run(char path[PATH_MAX])
{
    Dl_info library;
    if (!dladdr((void *)restart_under_run, &library) || !realpath(library.dli_fname, path))
        return false;
    size_t folder = (size_t)(base_name(path) - path);
    struct text name = text_in(path + folder, PATH_MAX - folder);
    text_add(&name, RUN_PROGRAM);
    return !name.cut;
}

void restart_under_run(const char *mode, char *const *arguments)
{
    /*
     * No restart if started as `ld.so PROGRAM`, whose options are lost, or if loaded by dlopen into a running
     * program.
     */
    if (!getauxval(AT_BASE) || getauxval(AT_SECURE) || !environment_preloads_capture(environ) || !arguments[0])
        return;
    char run[PATH_MAX], resolved[PATH_MAX];
    const char *before[] = {run, mode, this_program(resolved)};
    if (!before[2] || !find_run(run) || is_this_program(run))
        return;
    size_t count = 0;
    while (arguments[count++])
        continue;
    char **all = malloc(sizeof before + count * sizeof *all), **environment = environment_for_run();
    struct affinity bound = {{0}};
    if (all && environment) {
        memcpy(mempcpy(all, before, sizeof before), arguments, count * sizeof *all);
        syscall(SYS_sched_getaffinity, 0, sizeof bound, &bound);
        syscall(SYS_sched_setaffinity, 0, sizeof bound, affinity_at_start());
        syscall(SYS_execve, run, all, environment);
        syscall(SYS_sched_setaffinity, 0, sizeof bound, &bound);
    }
    free(all);
    free(environment);
}
