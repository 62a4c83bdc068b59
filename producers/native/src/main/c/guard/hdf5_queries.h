/* The guard's queries to HDF5. If a query fails, it returns the answer that forbids a flush. */
#pragma once
#include "hdf5/objects.h"

enum { H5P_DEFAULT = 0, H5F_SCOPE_LOCAL = 0 };

struct saved_errors {
    const void *caller;
    int error_number;
    hid_t stack; /* negative if no error stack was saved */
    bool version_2;
    void *printer, *printer_data;
};

struct saved_errors hdf5_errors_save(const void *caller);
void hdf5_errors_restore(const struct saved_errors *saved);

/* Until the block ends, HDF5 prints no errors. Then its error stack and errno are restored. */
#define HIDE_HDF5_ERRORS(caller) \
    const struct saved_errors saved __attribute__((cleanup(hdf5_errors_restore))) = hdf5_errors_save(caller)

/* Call these under HIDE_HDF5_ERRORS. */
bool query_has_default_driver(const void *caller, hid_t file);
bool query_is_thread_safe(const void *caller);
bool query_is_virtual(const void *caller, hid_t dataset);
/* Whether the dataset's values point into a heap, as variable-length strings do. */
bool query_uses_heap(const void *caller, hid_t dataset);
/* Whether the file, which holds this object, is no NetCDF file, or all its record variables are equally long. */
bool query_records_are_even(const void *caller, hid_t file, hid_t object);
