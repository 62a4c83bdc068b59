/* Paths as the host knows them. Outside a container they are the job's own, and this costs nothing. */
#pragma once
#include "common/journal.h"

/* Returns `path`, or another that it leaves borrowed in `*held`. NULL, with errno set, if that is too long. */
const char *host_path(const char *path, char **held);
/* Likewise for what mount_point found. */
const char *host_mount(const char *point, char **held);

/* The entries that name a target, given its path in the container. */
bool report_opened(int handle, enum format format, enum access access, bool shared, bool collective, const char *path);
void report_renamed(enum format format, const char *from, const char *to);
void report_removed(const char *path);
void report_emptied(const char *path);
