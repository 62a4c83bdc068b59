#include "hdf5_queries.h"

#include <stdlib.h>

#include "common/sys.h"
#include "common/text.h"
#include "loader/caller_symbols.h"

/* From HDF5's public headers. The values are the same from 1.10 to 2. */
enum { H5E_DEFAULT = 0, H5F_OBJ_DATASET = 2, H5D_VIRTUAL = 3 };
enum { H5T_STRING = 3, H5T_COMPOUND = 6, H5T_REFERENCE = 7, H5T_VLEN = 9, H5T_ARRAY = 10, OBJECT_REFERENCE_BYTES = 8 };
#define H5S_UNLIMITED UINT64_MAX

struct saved_errors hdf5_errors_save(const void *caller)
{
    struct saved_errors saved = {.caller = caller, .error_number = errno};
    unsigned version_2 = 1;
    if ((saved.stack = CALL_HDF5(hid_t, H5Eget_current_stack, (int), 0)) < 0)
        return saved;
    CALL_HDF5(herr_t, H5Eauto_is_v2, (hid_t, unsigned *), H5E_DEFAULT, &version_2);
    if ((saved.version_2 = version_2))
        CALL_HDF5(herr_t, H5Eget_auto2, (hid_t, void **, void **), H5E_DEFAULT, &saved.printer, &saved.printer_data);
    else
        CALL_HDF5(herr_t, H5Eget_auto1, (void **, void **), &saved.printer, &saved.printer_data);
    if (saved.printer && version_2)
        CALL_HDF5(herr_t, H5Eset_auto2, (hid_t, void *, void *), H5E_DEFAULT, NULL, NULL);
    else if (saved.printer)
        CALL_HDF5(herr_t, H5Eset_auto1, (void *, void *), NULL, NULL);
    return saved;
}

void hdf5_errors_restore(const struct saved_errors *saved)
{
    const void *caller = saved->caller;
    if (saved->printer && saved->version_2)
        CALL_HDF5(herr_t, H5Eset_auto2, (hid_t, void *, void *), H5E_DEFAULT, saved->printer, saved->printer_data);
    else if (saved->printer)
        CALL_HDF5(herr_t, H5Eset_auto1, (void *, void *), saved->printer, saved->printer_data);
    if (saved->stack >= 0)
        CALL_HDF5(herr_t, H5Eset_current_stack, (hid_t), saved->stack);
    errno = saved->error_number;
}

bool query_has_default_driver(const void *caller, hid_t file)
{
    /* H5FD_SEC2 is a variable in HDF5 2, and a function call in earlier versions. */
    const hid_t *variable = function_in_same_library(hdf5_function(caller, "H5Fflush"), "H5FD_SEC2_id_g");
    hid_t sec2 = variable ? *variable : CALL_HDF5(hid_t, H5FD_sec2_init, (int), 0);
    hid_t access = CALL_HDF5(hid_t, H5Fget_access_plist, (hid_t), file);
    hid_t driver = CALL_HDF5(hid_t, H5Pget_driver, (hid_t), access);
    CALL_HDF5(herr_t, H5Pclose, (hid_t), access);
    return driver >= 0 && driver == sec2;
}

/* Whether values of this type point into a heap. Closes the type. H5Tdetect_class would miss strings. */
static bool uses_heap(const void *caller, hid_t type)
{
    int class = CALL_HDF5(int, H5Tget_class, (hid_t), type);
    bool found = class < 0 || class == H5T_VLEN ||
                 (class == H5T_STRING && CALL_HDF5(int, H5Tis_variable_str, (hid_t), type) != 0) ||
                 (class == H5T_REFERENCE && CALL_HDF5(size_t, H5Tget_size, (hid_t), type) != OBJECT_REFERENCE_BYTES) ||
                 (class == H5T_ARRAY && uses_heap(caller, CALL_HDF5(hid_t, H5Tget_super, (hid_t), type)));
    int members = class == H5T_COMPOUND ? CALL_HDF5(int, H5Tget_nmembers, (hid_t), type) : 0;
    for (int i = 0; !found && i < members; i++)
        found = uses_heap(caller, CALL_HDF5(hid_t, H5Tget_member_type, (hid_t, unsigned), type, (unsigned)i));
    CALL_HDF5(herr_t, H5Tclose, (hid_t), type);
    return found;
}

bool query_uses_heap(const void *caller, hid_t dataset)
{
    return uses_heap(caller, CALL_HDF5(hid_t, H5Dget_type, (hid_t), dataset));
}

bool query_is_virtual(const void *caller, hid_t dataset)
{
    hid_t creation = CALL_HDF5(hid_t, H5Dget_create_plist, (hid_t), dataset);
    bool is_virtual = CALL_HDF5(int, H5Pget_layout, (hid_t), creation) == H5D_VIRTUAL;
    CALL_HDF5(herr_t, H5Pclose, (hid_t), creation);
    return is_virtual;
}

bool query_is_thread_safe(const void *caller)
{
    /* The library sets either a bool or an unsigned int, by its version. */
    unsigned is_safe = 0;
    return CALL_HDF5(herr_t, H5is_library_threadsafe, (void *), &is_safe) >= 0 && is_safe;
}

/* Whether this is the empty dataset that NetCDF-4 creates for a dimension without a coordinate variable. */
static bool is_bare_dimension(const void *caller, hid_t dataset)
{
    if (CALL_HDF5(int, H5Aexists, (hid_t, const char *), dataset, "NAME") <= 0)
        return false;
    char name[128] = "";
    hid_t attribute = CALL_HDF5(hid_t, H5Aopen, (hid_t, const char *, hid_t), dataset, "NAME", H5P_DEFAULT);
    hid_t type = CALL_HDF5(hid_t, H5Aget_type, (hid_t), attribute);
    if (CALL_HDF5(int, H5Tis_variable_str, (hid_t), type) == 0 &&
        CALL_HDF5(uint64_t, H5Aget_storage_size, (hid_t), attribute) < sizeof name)
        CALL_HDF5(herr_t, H5Aread, (hid_t, hid_t, void *), attribute, type, name);
    CALL_HDF5(herr_t, H5Tclose, (hid_t), type);
    CALL_HDF5(herr_t, H5Aclose, (hid_t), attribute);
    return starts_with(name, "This is a netCDF dimension but not a netCDF variable");
}

/* The extent along the first unlimited dimension, or -1 if the dataset is not a record variable. */
static int64_t record_count(const void *caller, hid_t dataset)
{
    uint64_t now[HDF5_MAX_RANK], max[HDF5_MAX_RANK];
    hid_t space = CALL_HDF5(hid_t, H5Dget_space, (hid_t), dataset);
    int rank = CALL_HDF5(int, H5Sget_simple_extent_dims, (hid_t, uint64_t *, uint64_t *), space, now, max);
    CALL_HDF5(herr_t, H5Sclose, (hid_t), space);
    for (int i = 0; i < rank; i++)
        if (max[i] == H5S_UNLIMITED)
            return is_bare_dimension(caller, dataset) ? -1 : (int64_t)now[i];
    return -1;
}

/* Compares the open datasets, which are all the variables: the NetCDF library keeps each one open. */
bool query_records_are_even(const void *caller, hid_t file, hid_t object)
{
    if (CALL_HDF5(int, H5Aexists_by_name, (hid_t, const char *, const char *, hid_t), object, "/", "_NCProperties",
                  H5P_DEFAULT) == 0)
        return true;
    ssize_t count = CALL_HDF5(ssize_t, H5Fget_obj_count, (hid_t, unsigned), file, H5F_OBJ_DATASET);
    hid_t *ids = count > 0 ? malloc((size_t)count * sizeof *ids) : NULL;
    if (ids)
        count = CALL_HDF5(ssize_t, H5Fget_obj_ids, (hid_t, unsigned, size_t, hid_t *), file, H5F_OBJ_DATASET,
                          (size_t)count, ids);
    bool even = count == 0 || (ids && count > 0);
    /* Starts from the last, which is the most likely to lag, as variables tend to be written in order of creation. */
    for (int64_t length = -1; even && count-- > 0;) {
        int64_t other = record_count(caller, ids[count]);
        length = length < 0 ? other : length;
        even = other < 0 || other == length;
    }
    free(ids);
    return even;
}
