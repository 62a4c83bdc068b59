#include "file_systems.h"

#include <linux/magic.h>
#include <sys/vfs.h>

static long kind_under(const char *path)
{
    struct statfs system;
    return statfs(path, &system) == 0 ? system.f_type : 0;
}

static bool is_disk(long kind)
{
    enum { XFS_MAGIC = 0x58465342 };
    return kind == EXT4_SUPER_MAGIC || kind == XFS_MAGIC || kind == BTRFS_SUPER_MAGIC;
}

bool charges_writes(const char *path)
{
    long kind = kind_under(path);
    return is_disk(kind) || kind == NFS_SUPER_MAGIC;
}

bool has_local_clock(const char *path)
{
    long kind = kind_under(path);
    return is_disk(kind) || kind == TMPFS_MAGIC || kind == OVERLAYFS_SUPER_MAGIC;
}
