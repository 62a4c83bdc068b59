/*
 * A FUSE file system for calls.py that shows a folder, and delays each metadata call as a server would.
 * The kernel caches the names that exist, but no attributes and no missing names.
 * Usage: slow_metadata FOLDER MOUNT MICROSECONDS
 */
#define _GNU_SOURCE
#define FUSE_USE_VERSION 31
#include <dirent.h>
#include <errno.h>
#include <fuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static useconds_t delay;

/* The folder is the working folder. */
static const char *backing(const char *path)
{
    return path[1] ? path + 1 : ".";
}

static int result_of(long result)
{
    return result < 0 ? -errno : (int)result;
}

static int delayed(long result)
{
    int answer = result_of(result);
    usleep(delay);
    return answer;
}

static void *start(struct fuse_conn_info *connection, struct fuse_config *config)
{
    config->use_ino = config->hard_remove = 1;
    config->entry_timeout = 3600;
    config->attr_timeout = config->negative_timeout = 0;
    puts("ready");
    fflush(stdout);
    return NULL;
}

static int get_status(const char *path, struct stat *status, struct fuse_file_info *file)
{
    return delayed(file ? fstat((int)file->fh, status) : lstat(backing(path), status));
}

static int list(const char *path, void *names, fuse_fill_dir_t add, off_t offset, struct fuse_file_info *file,
                enum fuse_readdir_flags flags)
{
    DIR *folder = opendir(backing(path));
    if (!folder)
        return -errno;
    for (struct dirent *entry; (entry = readdir(folder));)
        add(names, entry->d_name, &(struct stat){.st_ino = entry->d_ino, .st_mode = DTTOIF(entry->d_type)}, 0, 0);
    return delayed(closedir(folder));
}

static int create(const char *path, mode_t mode, struct fuse_file_info *file)
{
    int fd = delayed(open(backing(path), file->flags, mode));
    file->fh = (uint64_t)fd;
    return fd < 0 ? fd : 0;
}

static int open_existing(const char *path, struct fuse_file_info *file)
{
    return create(path, 0, file);
}

static int read_bytes(const char *path, char *bytes, size_t length, off_t offset, struct fuse_file_info *file)
{
    return result_of(pread((int)file->fh, bytes, length, offset));
}

static int write_bytes(const char *path, const char *bytes, size_t length, off_t offset, struct fuse_file_info *file)
{
    return result_of(pwrite((int)file->fh, bytes, length, offset));
}

static int release(const char *path, struct fuse_file_info *file)
{
    return result_of(close((int)file->fh));
}

static int make_folder(const char *path, mode_t mode)
{
    return delayed(mkdir(backing(path), mode));
}

static int remove_entry(const char *path)
{
    return delayed(remove(backing(path)));
}

static int move(const char *from, const char *to, unsigned flags)
{
    return delayed(renameat2(AT_FDCWD, backing(from), AT_FDCWD, backing(to), flags));
}

static int add_link(const char *from, const char *to)
{
    return delayed(link(backing(from), backing(to)));
}

static const struct fuse_operations OPERATIONS = {
    .init = start, .getattr = get_status, .readdir = list, .create = create, .open = open_existing,
    .read = read_bytes, .write = write_bytes, .release = release, .mkdir = make_folder, .unlink = remove_entry,
    .rmdir = remove_entry, .rename = move, .link = add_link,
};

int main(int count, char **arguments)
{
    struct fuse_args options = FUSE_ARGS_INIT(1, arguments);
    struct fuse *fuse = count == 4 ? fuse_new(&options, &OPERATIONS, sizeof OPERATIONS, NULL) : NULL;
    if (!fuse || chdir(arguments[1]) != 0 || fuse_mount(fuse, arguments[2]) != 0)
        return 1;
    delay = (useconds_t)atoi(arguments[3]);
    fuse_set_signal_handlers(fuse_get_session(fuse));
    fuse_loop_mt(fuse, 0);
    fuse_unmount(fuse);
    return 0;
}
