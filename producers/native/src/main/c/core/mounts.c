#include "mounts.h"

#include <string.h>
#include <sys/vfs.h>

#include "common/sys.h"
#include "common/text.h"
#include "host_paths.h"
#include "paths.h"
#include "process.h"

/* The f_type of statfs(2). */
static const uint32_t NETWORK_FILE_SYSTEMS[] = {
    0x00006969, /* NFS */
    0x0bd00bd0, /* Lustre */
    0x47504653, /* GPFS */
    0x19830326, /* BeeGFS */
    0x00c36400, /* CephFS */
    0xaad7aaea, /* PanFS */
    0x18031977, /* WekaFS */
    0x20030528, /* OrangeFS */
    0x5346414f, /* OpenAFS */
    0x6b414653, /* kAFS */
    0xff534d42, /* CIFS */
    0xfe534d42, /* SMB2 */
    0x01161970, /* GFS2 */
    0x7461636f, /* OCFS2 */
};

/* Shortens a path to its parent folder. Returns false at the root. */
static bool go_up(char *path)
{
    size_t length = strlen(path), folder = path_folder_length(path, length);
    path[folder ? folder : 1] = '\0';
    return length > 1;
}

/* Borrowed: the path, or the nearest folder above it that exists. */
static char *nearest_existing(const char *path, struct stat *status)
{
    char *nearest = path_copy(path, strlen(path));
    while (nearest && !sys_stat(AT_FDCWD, nearest, status, 0))
        if (!go_up(nearest))
            path_return(&nearest);
    return nearest;
}

/* The --shared folder that contains the path. Borrowed, or NULL. Those folders are paths on the host. */
static char *declared_folder(const char *inside)
{
    char *held BORROWED = NULL;
    const char *path = *process.shared ? host_path(inside, &held) : NULL;
    for (const char *folder = process.shared; path && *folder; folder += *folder == ':') {
        size_t length = strcspn(folder, ":");
        if (length > 0 && strncmp(folder, path, length) == 0 &&
            (folder[length - 1] == '/' || path[length] == '/' || path[length] == '\0'))
            return path_copy(folder, length);
        folder += length;
    }
    return NULL;
}

static bool is_on_network(const char *path)
{
    /* Cached, as statfs asks the server. A slot holds the device number plus one, and the answer in its lowest bit. */
    static _Atomic uint64_t known[61];
    struct stat status;
    struct statfs system;
    char *nearest BORROWED = nearest_existing(path, &status);
    if (!nearest)
        return false;
    _Atomic uint64_t *slot = &known[status.st_dev % COUNT(known)];
    uint64_t answer = *slot;
    if (answer >> 1 != status.st_dev + 1) {
        if (syscall(SYS_statfs, nearest, &system) != 0)
            return false;
        answer = (status.st_dev + 1) << 1;
        for (size_t i = 0; i < COUNT(NETWORK_FILE_SYSTEMS); i++)
            answer |= (uint32_t)system.f_type == NETWORK_FILE_SYSTEMS[i];
        *slot = answer;
    }
    return answer & 1;
}

bool is_shared(const char *path)
{
    char *declared BORROWED = declared_folder(path);
    return declared || is_on_network(path);
}

char *mount_point(const char *path)
{
    struct stat start, above;
    char *point = nearest_existing(path, &start);
    char *folder BORROWED = point ? path_copy(point, strlen(point)) : NULL;
    while (folder && go_up(folder) && sys_stat(AT_FDCWD, folder, &above, 0)) {
        /* On an overlay, a file may have another device than its folder. */
        if (above.st_dev != start.st_dev && S_ISDIR(start.st_mode))
            break;
        start = above;
        strcpy(point, folder);
    }
    return point;
}

char *shared_mount(const char *path)
{
    char *declared = declared_folder(path);
    if (declared || !is_on_network(path))
        return declared;
    char *point BORROWED = mount_point(path), *held BORROWED = NULL;
    const char *outside = point ? host_mount(point, &held) : NULL;
    return outside ? path_copy(outside, strlen(outside)) : NULL;
}

/* Compares a field of /proc/self/mounts, in which a space is \040, with a path. */
static bool field_equals(const char *field, const char *path)
{
    for (; *field && *field != ' '; path++) {
        bool octal = field[0] == '\\' && strspn(field + 1, "01234567") >= 3;
        if (*path != (octal ? (field[1] - '0') << 6 | (field[2] - '0') << 3 | (field[3] - '0') : *field))
            return false;
        field += octal ? 4 : 1;
    }
    return *path == '\0';
}

/* A line is "SOURCE POINT TYPE ...". A later mount hides an earlier one. */
static void take_type(const char *line, const char *mount, char *type)
{
    const char *point = strchr(line, ' ');
    const char *name = point ? strchr(point + 1, ' ') : NULL;
    if (name && field_equals(point + 1, mount))
        *(char *)mempcpy(type, name + 1, strcspn(name + 1, " ")) = '\0';
}

char *mount_type(const char *mount)
{
    char *type = path_borrow();
    char *block BORROWED = path_borrow();
    char *line BORROWED = path_borrow();
    int fd = type && block && line ? sys_open(AT_FDCWD, "/proc/self/mounts", O_RDONLY) : -1;
    if (fd < 0)
        return type;
    size_t length = 0;
    for (long bytes; (bytes = syscall(SYS_read, fd, block, (long)PATH_MAX)) > 0;) {
        for (long i = 0; i < bytes; i++) {
            if (block[i] == '\n') {
                line[length] = '\0';
                take_type(line, mount, type);
                length = 0;
            } else if (length < PATH_MAX - 1) {
                line[length++] = block[i];
            }
        }
    }
    sys_close(fd);
    return type;
}

int64_t mount_free_bytes(const char *mount)
{
    struct statfs system;
    if (syscall(SYS_statfs, mount, &system) != 0 || system.f_blocks == 0)
        return -1;
    return (int64_t)system.f_bavail * (system.f_frsize ? system.f_frsize : system.f_bsize);
}
