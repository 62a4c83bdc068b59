#include "open_files.h"

#include "common/sys.h"
#include "common/text.h"

static struct file files[MAX_OPEN_FILES];
static atomic_bool taken[COUNT(files)];
static atomic_size_t ever_taken;

size_t file_index(const struct file *file)
{
    return (size_t)(file - files);
}

struct file *file_new(int fd, const struct stat *status)
{
    static _Atomic uint64_t serials;
    for (size_t i = 0; i < COUNT(files); i++) {
        if (taken[i] || atomic_exchange(&taken[i], true))
            continue;
        for (size_t count = ever_taken; count <= i && !atomic_compare_exchange_weak(&ever_taken, &count, i + 1);)
            continue;
        struct file *file = &files[i];
        file->target = (struct target){0};
        file->device = status->st_dev;
        file->inode = status->st_ino;
        file->name = file->flush_generation = file->unflushed_bytes = 0;
        file->fd = fd;
        file->epoch = 0;
        file->opaque = false;
        file->serial = ++serials;
        file->references = 1;
        return file;
    }
    journal_drop_over_limit(LIMIT_OPEN_TARGETS);
    return NULL;
}

bool file_retain(struct file *file)
{
    int references = file->references;
    while (references > 0 && !atomic_compare_exchange_weak(&file->references, &references, references + 1))
        continue;
    return references > 0;
}

bool file_drop_reference(struct file *file)
{
    return --file->references == 0;
}

void file_free(struct file *file)
{
    file->kind = FILE_NONE;
    file->serial = 0;
    taken[file_index(file)] = false;
}

struct file *file_next(struct file *previous, enum file_kind kind)
{
    for (struct file *file = previous ? previous + 1 : files; file < files + ever_taken; file++)
        if (file->kind == kind)
            return file;
    return NULL;
}

struct file *file_find(const struct stat *status, enum file_kind kind)
{
    EACH_FILE(file, kind)
        if (file_is(file, status) && file->references > 0)
            return file;
    return NULL;
}

int64_t file_version(const struct stat *status)
{
    int64_t state[] = {(int64_t)status->st_ino, status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
    return (int64_t)(hash_bytes(state, sizeof state) | 2); /* never NO_VERSION or ABSENT */
}
