/* Reports chunks of an HDF5 dataset that fail to decode. */
#pragma once
#include "objects.h"

/* A read has failed. Journals DecodeFailed if a filter is to blame, and leaves the error stack as it is. */
void hdf5_read_failed(const void *caller, hid_t dataset, int64_t began);
