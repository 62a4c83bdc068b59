/* Translates paths in a container to paths on its host. Outside a container, it returns them unchanged. */
#pragma once

/* Returns the host's path. If that needs a buffer, `*held` borrows one. NULL, with errno set, if it is too long. */
const char *host_path(const char *path, char **held);
/* The same for a result of mount_point. */
const char *host_mount(const char *point, char **held);
