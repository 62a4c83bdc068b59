#include "continuation.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/environment.h"
#include "common/origin.h"
#include "common/text.h"
#include "job_variables.h"
#include "util.h"

/* Restores the variables that launch/launchers.c copied for Open MPI. Removes the copies, which would soon be stale. */
static void restore_open_mpi_variables(void)
{
    for (size_t i = 0; environ[i];) {
        const char *copy = environ[i], *equals = strchr(copy, '=');
        if (!equals || !starts_with(copy, OPEN_MPI_PREFIX "CHUNKWATCH_")) {
            i++;
            continue;
        }
        const char *name = format_string("%.*s", (int)(equals - copy), copy);
        setenv(name + strlen(OPEN_MPI_PREFIX), equals + 1, false);
        unsetenv(name);
    }
}

struct continuation continuation_prepare(void)
{
    restore_open_mpi_variables();
    const char *origin = env_value(ORIGIN_VARIABLE) ? env_value(ORIGIN_VARIABLE) : "";
    job_variables_drop_inherited();
    bool is_new_run = !env_value("CHUNKWATCH_RUN");
    return (struct continuation){is_new_run, !is_new_run && !origin_is_on_this_host(origin)};
}

void export_origin(void)
{
    const char *allocation = origin_this_allocation();
    setenv(ORIGIN_VARIABLE, format_string("%s/%s", origin_this_host(), allocation ? allocation : ""), true);
}
