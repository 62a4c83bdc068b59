#include "continuation.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/environment.h"
#include "common/origin.h"
#include "common/text.h"
#include "job_variables.h"
#include "util.h"

/* The copies go, as they would soon be stale. */
static void restore_what_open_mpi_carried(void)
{
    for (size_t i = 0; environ[i];) {
        const char *copy = environ[i], *equals = strchr(copy, '=');
        if (!equals || !starts_with(copy, OPEN_MPI_PREFIX "CHUNKWATCH_")) {
            i++;
            continue;
        }
        const char *name = formatted("%.*s", (int)(equals - copy), copy);
        setenv(name + strlen(OPEN_MPI_PREFIX), equals + 1, false);
        unsetenv(name);
    }
}

struct branch branch_settle(void)
{
    restore_what_open_mpi_carried();
    const char *origin = variable(ORIGIN_VARIABLE) ? variable(ORIGIN_VARIABLE) : "";
    membership_leave_submitter();
    bool is_new_run = !variable("CHUNKWATCH_RUN");
    return (struct branch){is_new_run, !is_new_run && !origin_is_on_this_host(origin)};
}

void branch_export_origin(void)
{
    const char *allocation = origin_this_allocation();
    setenv(ORIGIN_VARIABLE, formatted("%s/%s", origin_this_host(), allocation ? allocation : ""), true);
}
