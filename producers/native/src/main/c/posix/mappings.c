#include "mappings.h"

#include "common/sys.h"
#include "core/process.h"
#include "core/targets.h"
#include "descriptor_table.h"

/* When this table is full, further targets count as closed with their descriptors. */
static struct mapping {
    _Atomic(struct file *) file;
    _Atomic(const void *) at; /* set after `file`, and cleared before it */
} mappings[256];

static atomic_int mapping_count;

void mapping_made(int fd, const void *at)
{
    struct file *file = descriptor_file(fd);
    KEEP_ERRNO;
    if (!file || file->kind != FILE_TARGET || !process_is_ours() || !file_retain(file))
        return;
    for (struct mapping *mapping = mappings; mapping < mappings + COUNT(mappings); mapping++) {
        struct file *none = NULL;
        if (atomic_compare_exchange_strong(&mapping->file, &none, file)) {
            mapping_count++;
            mapping->at = at;
            return;
        }
    }
    release_file(file, CLOSE_EXPLICIT);
}

void mappings_ended(const void *from, size_t length)
{
    for (struct mapping *mapping = mappings; mapping_count > 0 && mapping < mappings + COUNT(mappings); mapping++) {
        const void *at = mapping->at;
        if (!at || (uintptr_t)at - (uintptr_t)from >= length)
            continue;
        KEEP_ERRNO;
        if (process_is_ours() && atomic_compare_exchange_strong(&mapping->at, &at, NULL)) {
            mapping_count--;
            release_file(atomic_exchange(&mapping->file, NULL), CLOSE_EXPLICIT);
        }
    }
}
