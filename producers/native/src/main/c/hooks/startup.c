/* The library's constructor, and the list of its modules. */
#include <string.h>

#include "common/container.h"
#include "common/environment.h"
#include "common/sys.h"
#include "core/module.h"
#include "core/process.h"
#include "guard/hdf5_guard.h"
#include "guard/netcdf3_guard.h"
#include "guard/overwrites.h"
#include "hdf5/chunk_locations.h"
#include "launch/container_runtimes.h"
#include "launch/launchers.h"
#include "loader/libc_symbols.h"
#include "posix/descriptors.h"
#include "posix/open_counts.h"
#include "posix/unhooked_writes.h"
#include "zarr/chunk_writes.h"
#include "zarr/zip_stores.h"

/* Each event reaches the modules in this order. */
static const struct module *const MODULES[] = {
    &descriptors_module,
    &open_counts_module,
    &unhooked_writes_module,
    &chunk_writes_module,
    &zip_stores_module,
    &chunk_locations_module,
    &overwrites_module,
    &hdf5_guard_module,
    &netcdf3_guard_module,
    &launchers_module,
};

_Static_assert(COUNT(MODULES) <= MAX_MODULES, "raise MAX_MODULES");

__attribute__((constructor)) static void start(int count, char **arguments)
{
    KEEP_ERRNO;
    (void)count;
    libc_symbols_find_all();
    /* `run` is not watched, as it writes its own journal. */
    if (strcmp(program_invocation_short_name, RUN_PROGRAM) == 0)
        return;
    container_configure();
    if (launchers_restart_if_remote(arguments))
        process_start(MODULES, COUNT(MODULES), arguments);
    /* Last, so that Apptainer has reported its rank before it restarts. */
    container_runtime_restart(arguments);
}
