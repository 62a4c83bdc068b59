/* The file system under an absolute path, which need not exist. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Whether other hosts see the same file there. */
bool is_shared(const char *path);

/* Borrowed, or NULL. */
char *mount_point(const char *path);
/* Where opens count: the host's --shared folder that holds the path, else its mount. NULL if not shared. */
char *shared_mount(const char *path);
/* Borrowed, or NULL: the type of a mount point, such as "tmpfs". */
char *mount_type(const char *mount);
/* What this user may still write there, or -1. */
int64_t mount_free_bytes(const char *mount);
