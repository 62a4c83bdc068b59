/* Journals the datasets that H5Ocopy makes in a serial file, and where their data went. */
#pragma once
#include "objects.h"

/* Follows a copy that has succeeded. Preserves errno. */
void object_copied(const void *caller, hid_t group, const char *name);
