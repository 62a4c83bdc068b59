#include "open_calls.h"

#include "common/sys.h"
#include "common/text.h"
#include "core/data_actions.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/target_reports.h"
#include "descriptors.h"
#include "open_counts.h"
#include "python/hook_loader.h"
#include "signature_probe.h"
#include "unhooked_writes.h"
#include "write_failures.h"
#include "zarr/chunk_reads.h"

static THREAD_LOCAL const char *hdf5_name;
static THREAD_LOCAL struct file *hdf5_file;
static THREAD_LOCAL bool in_mpi_io;

void opening_for_hdf5(const char *name)
{
    hdf5_name = name;
    hdf5_file = NULL;
}

void opening_in_mpi_io(bool inside)
{
    in_mpi_io = inside;
}

void opening_found_by_hdf5(struct file *file)
{
    hdf5_file = file;
}

struct file *opening_by_hdf5(void)
{
    return hdf5_file && hdf5_file->kind == FILE_TARGET ? hdf5_file : NULL;
}

static bool writes(int flags)
{
    return (flags & O_ACCMODE) != O_RDONLY && !(flags & O_PATH);
}

struct opening opening_begin(int folder, const char *name, int flags)
{
    struct opening opening = {folder, name, flags, monotonic_nanos(), false, {ENTRY_ABSENT, false}, {0}};
    if (!writes(flags) || !(flags & O_TRUNC))
        return opening;
    KEEP_ERRNO;
    if (!process_is_ours())
        return opening;
    /* The kernel looks at the name first, so that a bad pointer stays the job's EFAULT. */
    struct stat old;
    bool exists = sys_stat(folder, name, &old, 0);
    if (!exists && errno != ENOENT)
        return opening;
    bool is_key = is_key_name(base_name(name));
    if (is_key)
        opening.replacement = chunk_replacement(folder, name, exists ? &old : NULL);
    char *key BORROWED = exists && is_key ? path_of_name(folder, name) : NULL;
    bool is_chunk = key && store_locate(key).root;
    opening.empties_target = exists && !is_chunk && peek(folder, name, &old).format != FORMAT_UNKNOWN;
    if (opening.empties_target)
        opening.emptied = old;
    return opening;
}

static bool is_for_hdf5(const struct opening *opening)
{
    /* Its family and split drivers open other names, which are no HDF5 files on their own. */
    return hdf5_name && !in_mpi_io && strcmp(hdf5_name, opening->name) == 0;
}

static void opened_by_hdf5(int fd, const struct stat *status)
{
    struct file *file = target_for(fd, status, (struct signature){FORMAT_HDF5, 0});
    if (!file)
        return;
    if (file->epoch != process.epoch) {
        file->target.created = status->st_size == 0;
        losses_file_reopened(fd, status);
    }
    file->target.library = true;
    descriptor_attach(fd, file);
    hdf5_file = file;
}

static void opened_for_writing(const struct opening *opening, int fd)
{
    bypass_saw_output(false);
    if (opening->empties_target) {
        char *path BORROWED = path_of_descriptor(fd);
        if (path) {
            losses_file_discarded(path, &opening->emptied);
            report_emptied(path);
        }
    }
    bool empties_key = opening->flags & O_TRUNC && is_key_name(base_name(opening->name));
    struct stat status;
    if ((!empties_key && !is_for_hdf5(opening)) || !sys_fstat(fd, &status) || !S_ISREG(status.st_mode))
        return;
    if (is_for_hdf5(opening)) {
        opened_by_hdf5(fd, &status);
        return;
    }
    /* Readers find it empty from now on, so this cannot wait for the first write. */
    struct file *chunk = chunk_for(fd, &status, opening->replacement);
    if (chunk)
        descriptor_attach(fd, chunk);
}

static bool reads_key(const struct opening *opening)
{
    return (opening->flags & O_ACCMODE) != O_WRONLY && !(opening->flags & (O_TRUNC | O_PATH | O_DIRECTORY)) &&
           is_key_name(base_name(opening->name));
}

static void opened(const struct opening *opening, int fd)
{
    bool is_read = reads_key(opening);
    if (is_read && is_metadata_name(base_name(opening->name))) {
        store_metadata_read();
        losses_source_opened(fd);
        is_read = false;
    }
    if (!writes(opening->flags) && is_for_hdf5(opening))
        losses_source_opened(fd);
    if (!is_read && !writes(opening->flags)) {
        descriptors_lost((unsigned)fd, (unsigned)fd);
        return;
    }
    struct descriptor *entry = descriptor_opened(fd, opening->flags);
    if (entry && is_read)
        entry->read = reads_opened(fd, opening->began, writes(opening->flags));
    if (entry && writes(opening->flags))
        opened_for_writing(opening, fd);
}

void opening_end(const struct opening *opening, int fd)
{
    if (!process.watched)
        return;
    KEEP_ERRNO;
    if (fd < 0 && kept_errno != ENOENT) {
        if (opening->flags & O_CREAT && is_file_system_error(kept_errno))
            failed_on_name("open", opening->folder, opening->name, is_for_hdf5(opening));
        return;
    }
    opens_count(opening->folder, opening->name, opening->flags & O_DIRECTORY);
    if (!writes(opening->flags))
        python_reads(opening->name);
    if (fd >= 0)
        opened(opening, fd);
    else if (reads_key(opening) && !is_metadata_name(base_name(opening->name)) && process_is_ours())
        reads_missed(opening->folder, opening->name, false);
}
