#include "netcdf3_mark.h"

#include "common/sys.h"
#include "core/targets.h"
#include "rollback/log_format.h"
#include "spare_descriptors.h"

/* The format pads its parts to this. Any other size means that padding is still to come, or that there is none. */
enum { ALIGNMENT = 4 };

struct netcdf3_mark netcdf3_mark_open(const char *path)
{
    struct stat status;
    int opened = sys_open(AT_FDCWD, path, O_WRONLY | O_NONBLOCK);
    int fd = opened < 0 ? -1 : spare_descriptor_from(opened);
    if (fd >= 0 && sys_fstat(fd, &status) && S_ISREG(status.st_mode))
        return (struct netcdf3_mark){fd, status.st_dev, status.st_ino, 0};
    spare_descriptor_close(fd);
    return (struct netcdf3_mark){.fd = -1};
}

bool netcdf3_mark_stat(const struct netcdf3_mark *mark, struct stat *status)
{
    return sys_fstat(mark->fd, status) && status->st_ino == mark->inode && status->st_dev == mark->device;
}

void netcdf3_mark_set(struct netcdf3_mark *mark)
{
    struct stat status;
    bool is_set = netcdf3_mark_stat(mark, &status) && status.st_size % ALIGNMENT == 0 &&
                  write_fully(mark->fd, "", 1, status.st_size);
    mark->marked_size = is_set ? status.st_size + 1 : 0;
}

void netcdf3_mark_remove(struct netcdf3_mark *mark)
{
    struct stat status;
    bool is_cut = mark->marked_size && netcdf3_mark_stat(mark, &status) && status.st_size == mark->marked_size &&
                  syscall(SYS_ftruncate, mark->fd, status.st_size - 1) == 0;
    /* The digest of one of the library's writes may cover the byte. */
    struct file *target = is_cut ? file_find(&status, FILE_TARGET) : NULL;
    if (target)
        target_resized(target, status.st_size - 1);
}

void netcdf3_mark_close(struct netcdf3_mark *mark)
{
    struct stat status;
    if (netcdf3_mark_stat(mark, &status))
        spare_descriptor_close(mark->fd);
    mark->fd = -1;
}
