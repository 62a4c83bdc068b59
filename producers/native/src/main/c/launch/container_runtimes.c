#include "container_runtimes.h"

#include <string.h>

#include "common/container.h"
#include "common/environment.h"
#include "common/sys.h"
#include "coverage/coverage_log.h"
#include "restart.h"

static bool is_runtime(const char *name)
{
    return strcmp(name, "apptainer") == 0 || strcmp(name, "singularity") == 0;
}

void container_runtime_restart(char *const *arguments)
{
    if (!is_runtime(program_invocation_short_name) || !environment_preloads_capture(environ))
        return;
    if (!container.host)
        restart_under_run(APPTAINER_MODE, arguments);
    coverage_log_unwatched(environ, "Apptainer was started inside a container, or through a loader",
                           "Start it from the host, as a program of its own.");
    container_remove_preload();
}
