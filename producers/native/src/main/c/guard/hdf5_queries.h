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

struct traits {
    bool filtered, variable_length, virtual;
};

enum change { STAYS, GROWS, SHRINKS };

struct records {
    bool even;       /* all record variables are of one length, or this is no NetCDF file */
    uint64_t length; /* of the dataset that was asked about, if it has records */
};

/* Call these under HIDE_HDF5_ERRORS. */
bool query_has_default_driver(const void *caller, hid_t file);
struct traits query_dataset_traits(const void *caller, hid_t dataset);
enum change query_resize(const void *caller, hid_t dataset, const uint64_t *extent);
struct records query_netcdf_records(const void *caller, hid_t file, hid_t dataset);
