/* Translates paths in a container to paths on its host. Outside a container, it returns them unchanged. */
#pragma once
#include <stdbool.h>

/* Returns the host's path. If that needs a buffer, `*held` borrows one. NULL, with errno set, if it is too long. */
const char *host_path(const char *path, char **held);
/* The same for a result of mount_point. */
const char *host_mount(const char *point, char **held);

/* Whether the site excludes this path, which has its links resolved. Makes no system call. */
bool is_excluded(const char *path);
/* The same for a target that is being written. If it is excluded, `run` is told once. */
bool is_excluded_output(const char *path);
