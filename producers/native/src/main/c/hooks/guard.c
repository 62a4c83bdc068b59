/* Hooks for the calls of HDF5 that matter only to the guard. */
#include "guard/guard.h"
#include "loader/caller_symbols.h"
#include "parameter_lists.h"

EXPORT(herr_t, H5Ldelete_by_idx, hid_t location, const char *group, int index, int order, uint64_t n, hid_t access)
{
    guard_will_free(CALLER, location);
    herr_t result = REAL(H5Ldelete_by_idx)(location, group, index, order, n, access);
    if (result >= 0)
        guard_freed(CALLER, location, group, strlen(group));
    return result;
}

EXPORT(herr_t, H5Ocopy, PARAMETERS(6))
{
    herr_t result = REAL(H5Ocopy)(ARGUMENTS(6));
    if (result >= 0)
        guard_copied_into(CALLER, (hid_t)a3);
    return result;
}
