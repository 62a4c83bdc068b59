#include "paths.h"

#include <dirent.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <string.h>

#include "common/journal.h"
#include "common/sys.h"
#include "common/text.h"

enum { POOLED = 64, MAX_MISSING_FOLDERS = 32 };

static _Alignas(8) char pool[POOLED][PATH_MAX];
static _Atomic uint64_t in_use;

char *path_borrow(void)
{
    for (uint64_t taken = in_use; ~taken != 0;) {
        int free = __builtin_ctzll(~taken);
        if (atomic_compare_exchange_weak(&in_use, &taken, taken | UINT64_C(1) << free)) {
            pool[free][0] = '\0';
            return pool[free];
        }
    }
    return sys_map(-1, PATH_MAX);
}

void path_return(char **path)
{
    uintptr_t index = ((uintptr_t)*path - (uintptr_t)pool) / PATH_MAX;
    if (index < POOLED)
        in_use &= ~(UINT64_C(1) << index);
    else if (*path)
        sys_unmap(*path, PATH_MAX);
    *path = NULL;
}

static char *fail_with(char *path, int error)
{
    path_return(&path);
    errno = error;
    return NULL;
}

char *path_or_count_drop(char *path)
{
    if (!path && errno == ENAMETOOLONG)
        journal_drop_over_limit(LIMIT_PATH);
    return path;
}

char *path_copy(const char *path, size_t length)
{
    char *copy = length < PATH_MAX ? path_borrow() : fail_with(NULL, ENAMETOOLONG);
    if (copy)
        *(char *)mempcpy(copy, path, length) = '\0';
    return copy;
}

char *path_join(const char *folder, const char *name)
{
    char *path = path_borrow();
    if (!path)
        return NULL;
    struct text text = text_in(path, PATH_MAX);
    text_add(&text, folder);
    text_add(&text, ends_with(folder, "/") ? "" : "/");
    text_add(&text, name);
    return text.cut ? fail_with(path, ENAMETOOLONG) : path;
}

struct descriptor_link descriptor_link(int fd)
{
    struct descriptor_link link;
    struct text text = text_in(link.path, sizeof link.path);
    text_add(&text, "/proc/self/fd/");
    text_add_number(&text, (uint64_t)fd, 10);
    return link;
}

char *path_of_descriptor(int fd)
{
    struct descriptor_link link = descriptor_link(fd);
    char *path = path_borrow();
    long length = path ? syscall(SYS_readlinkat, AT_FDCWD, link.path, path, (long)PATH_MAX) : 0;
    if (length <= 0 || length >= PATH_MAX || path[0] != '/')
        return fail_with(path, length <= 0 ? errno : length >= PATH_MAX ? ENAMETOOLONG : EINVAL);
    path[length] = '\0';
    return path;
}

/* The kernel knows this without asking the file system. NULL if the folder is deleted or outside the root. */
static char *working_folder(void)
{
    char *path = path_borrow();
    if (path && (syscall(SYS_getcwd, path, (long)PATH_MAX) <= 0 || path[0] != '/'))
        path_return(&path);
    return path;
}

char *path_of_file(int folder, const char *name)
{
    /* Uses O_PATH, because closing such a descriptor does not drop the process's POSIX locks. */
    int fd = sys_open(folder, name, O_PATH);
    if (fd < 0)
        return NULL;
    char *path = path_of_descriptor(fd);
    sys_close(fd);
    return path;
}

char *path_of_folder(int folder)
{
    char *path = folder == AT_FDCWD ? working_folder() : path_of_descriptor(folder);
    return path ? path : path_of_file(folder, ".");
}

/* This futex call only compares the word, as it has nobody to wake or to requeue. */
static bool word_is_readable(uintptr_t word)
{
    KEEP_ERRNO;
    return syscall(SYS_futex, word, (long)FUTEX_CMP_REQUEUE_PRIVATE, 0L, 0L, word, 0L) >= 0 || errno != EFAULT;
}

bool name_is_readable(const char *name)
{
    enum { SMALLEST_PAGE = 4096 };
    for (const char *at = name; name; at++) {
        if ((at == name || (uintptr_t)at % SMALLEST_PAGE == 0) && !word_is_readable((uintptr_t)at & ~(uintptr_t)3))
            break;
        if (!*at)
            return true;
    }
    return false;
}

size_t path_folder_length(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length);
    return slash ? (size_t)(slash - path) : 0;
}

char *path_of_name(int folder, const char *name)
{
    size_t length = strlen(name);
    while (length > 1 && name[length - 1] == '/')
        length--;
    char *whole BORROWED = path_copy(name, length);
    for (int missing = 0; whole && missing < MAX_MISSING_FOLDERS; missing++) {
        char *slash = memrchr(whole, '/', length);
        length = slash ? (size_t)(slash - whole) : 0;
        if (slash)
            *slash = '\0';
        char *known BORROWED = slash ? path_of_file(folder, length > 0 ? whole : "/") : path_of_folder(folder);
        if (slash)
            *slash = '/';
        if (known)
            return path_join(known, slash ? slash + 1 : whole);
        if (length == 0 || errno != ENOENT)
            break;
    }
    return NULL;
}

void each_name(int folder, bool (*visit)(const char *name, void *context), void *context)
{
    char *entries BORROWED = path_borrow();
    for (long bytes; entries && (bytes = syscall(SYS_getdents64, folder, entries, PATH_MAX)) > 0;) {
        for (long at = 0; at < bytes; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            const char *name = ((struct dirent64 *)(entries + at))->d_name;
            if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !visit(name, context))
                return;
        }
    }
}
