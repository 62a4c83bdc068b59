#include "zip_stores.h"

#include "core/open_files.h"
#include "declared_writes.h"
#include "formats/zip.h"

/*
 * Tracks whether the zip file has entries that no directory lists yet. A zip library ends each entry by writing its
 * header again in a write of its own, and ends the file with the directory. A program that copies the file does not
 * split its writes that way, so its copy never seems to lack the directory.
 */
static void follow_entries(struct file *file, int handle, int64_t offset, const void *bytes, size_t length)
{
    (void)handle, (void)offset;
    struct target *target = &file->target;
    if (target->signature.format != FORMAT_ZIP)
        return;
    struct zip_header header = zip_header_in(bytes, length);
    if (header.name)
        declared_write_match(header.name, header.name_length);
    if (header.name && header.length == length)
        target->zip_lacks_directory = true;
    else if (target->zip_lacks_directory && zip_ends_directory(bytes, length))
        target->zip_lacks_directory = false;
}

const struct module zip_stores_module = {.before_write_entry = follow_entries};
