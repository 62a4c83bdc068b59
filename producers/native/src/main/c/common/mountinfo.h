/* Lists the mounts that this process can reach, from /proc/self/mountinfo. Allocates, and never frees. */
#pragma once
#include <stddef.h>

/* All mounts of one file system have the same device. `root` is the folder of it that appears at `point`. */
struct mount_info {
    char *device, *root, *point;
};

/* Omits hidden mounts and those under /proc and /sys. The array ends with a NULL `point`. NULL on failure. */
struct mount_info *mountinfo_read(void);

/* The part of `path` below `folder`: empty, or starting with a slash. NULL if `path` is not in `folder`. */
const char *path_below(const char *path, const char *folder);
