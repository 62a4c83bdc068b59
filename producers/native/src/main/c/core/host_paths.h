/* Paths as the host knows them. Outside a container they are the job's own, and this costs nothing. */
#pragma once

/* Returns `path`, or another that it leaves borrowed in `*held`. NULL, with errno set, if that is too long. */
const char *host_path(const char *path, char **held);
/* Likewise for what mount_point found. */
const char *host_mount(const char *point, char **held);
