/* Properties of the type of file system under a path. Both functions return false for an unknown type. */
#pragma once
#include <stdbool.h>

/* Whether the kernel counts each write there for the process that makes it. */
bool charges_writes(const char *path);
/* Whether its files' times come from this host's clock. */
bool has_local_clock(const char *path);
