/* Reports chunks of an HDF5 dataset that fail to decode. */
#pragma once
#include "objects.h"

/* H5Dread has failed. Journals `DecodeFailed` if a filter caused that. Preserves the error stack and errno. */
void hdf5_read_failed(const void *caller, hid_t dataset, int64_t began);
