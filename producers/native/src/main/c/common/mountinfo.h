/* The mounts that this process can reach, from /proc/self/mountinfo. Allocates, and never frees. */
#pragma once
#include <stddef.h>

/* Mounts of one file system have one device. `root` is the folder of it that appears at `point`. */
struct mount_info {
    char *device, *root, *point;
};

/* Leaves out those that others hide, and the kernel's own. The last has no point. NULL on failure. */
struct mount_info *mountinfo_read(void);

/* What `path` has below `folder`: empty, or from a slash on. NULL if it is not at or below it. */
const char *path_below(const char *path, const char *folder);
