#include "temporary_files.h"

#include <string.h>

#include "common/sys.h"
#include "common/text.h"
#include "core/paths.h"
#include "core/process.h"
#include "declared_writes.h"

enum { RANDOM_DIGITS = 32 };

/* A ring buffer, under the process lock. The rename of a file that is not in it only costs more calls. */
static struct temporary_file {
    uint64_t name;
    char path[1016];
} recent[64];
static size_t opened;

bool is_temporary_name(const char *name)
{
    if (!declared_writes_in_progress() || !name_is_readable(name) || !ends_with(name, ".partial"))
        return false;
    const char *base = base_name(name);
    size_t length = strlen(base) - strlen(".partial");
    return length > RANDOM_DIGITS && base[length - RANDOM_DIGITS - 1] == '.' &&
           strspn(base + length - RANDOM_DIGITS, "0123456789abcdef") == RANDOM_DIGITS;
}

void temporary_file_opened(const char *path)
{
    if (strlen(path) >= sizeof recent->path || !process_lock())
        return;
    struct temporary_file *file = &recent[opened++ % COUNT(recent)];
    file->name = hash_string(base_name(path));
    strcpy(file->path, path);
    process_unlock();
}

char *temporary_file_path(const char *name)
{
    uint64_t hash = hash_string(name);
    char *path = NULL;
    if (!process_lock())
        return NULL;
    for (size_t age = 1; age <= COUNT(recent) && age <= opened && !path; age++) {
        const struct temporary_file *file = &recent[(opened - age) % COUNT(recent)];
        if (file->name == hash)
            path = path_copy(file->path, strlen(file->path));
    }
    process_unlock();
    return path;
}
