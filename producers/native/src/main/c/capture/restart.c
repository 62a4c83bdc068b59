#include "restart.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "common/environment.h"
#include "common/sys.h"
#include "common/text.h"

#define SELF "/proc/self/exe"

static bool is_this_program(const char *path)
{
    struct stat self, named;
    return path && sys_stat(AT_FDCWD, SELF, &self, 0) && sys_stat(AT_FDCWD, path, &named, 0) &&
           self.st_dev == named.st_dev && self.st_ino == named.st_ino;
}

/* By the name that it was started with, which ps shows, unless that is a script's. */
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
    /* Started as `ld.so PROGRAM`, it has lost the loader's options. Loaded by dlopen, it is under way. */
    if (!getauxval(AT_BASE) || getauxval(AT_SECURE) || !environment_preloads_capture(environ) || !arguments[0])
        return;
    char run[PATH_MAX], resolved[PATH_MAX];
    const char *before[] = {run, mode, this_program(resolved)};
    if (!before[2] || !find_run(run) || is_this_program(run))
        return;
    size_t count = 0;
    while (arguments[count++])
        continue;
    char **all = malloc(sizeof before + count * sizeof *all);
    if (!all)
        return;
    memcpy(mempcpy(all, before, sizeof before), arguments, count * sizeof *all);
    syscall(SYS_execve, run, all, environ);
    free(all);
}
