/* What the guard asks of HDF5. Where a question fails, the answer is the one that forbids a flush. */
#pragma once
#include "hdf5/objects.h"

enum { H5P_DEFAULT = 0, H5F_SCOPE_LOCAL = 0 };

struct quiet {
    const void *caller;
    int error_number;
    hid_t stack; /* negative if nothing was set aside */
    bool version_2;
    void *printer, *printer_data;
};

struct quiet quiet_begin(const void *caller);
void quiet_end(const struct quiet *quiet);

/* Until the block ends HDF5 prints no errors; then its error stack and errno are as they are now. */
#define QUIETLY(caller) const struct quiet quiet __attribute__((cleanup(quiet_end))) = quiet_begin(caller)

struct traits {
    bool filtered, variable_length, virtual;
};

enum change { STAYS, GROWS, SHRINKS };

struct records {
    bool even;       /* all record variables are of one length, or this is no NetCDF file */
    uint64_t length; /* of the dataset that was asked about, if it has records */
};

/* These are to be called QUIETLY. */
bool inspect_has_default_driver(const void *caller, hid_t file);
struct traits inspect_dataset(const void *caller, hid_t dataset);
enum change inspect_resizing(const void *caller, hid_t dataset, const uint64_t *extent);
struct records inspect_netcdf_records(const void *caller, hid_t file, hid_t dataset);
