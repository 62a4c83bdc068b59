/* Facts about the file system under an absolute path. The path need not exist. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Whether other hosts see the same file at this path. */
bool is_shared(const char *path);

/* Borrowed, or NULL. */
char *mount_point(const char *path);
/* The --shared folder that contains the path, or else its mount point, on the host. Borrowed; NULL if not shared. */
char *shared_mount(const char *path);
/* Borrowed, or NULL: the type of a mount point, such as "tmpfs". */
char *mount_type(const char *mount);
/* The bytes that this user may still write there, or -1 if that is not known. */
int64_t mount_free_bytes(const char *mount);
