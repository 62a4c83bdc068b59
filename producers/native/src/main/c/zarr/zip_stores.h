/* Follows the entries of a zipped Zarr store in the bytes that are written to it. */
#pragma once
#include "core/module.h"

extern const struct module zip_stores_module;
