/* The targets that watched processes of this run have opened for writing on this host. */
#pragma once
#include <stdbool.h>

void announced_add(const char *path);
/* Whether the path is one of them, or lies in a store that is. */
bool announced_has(const char *path);
