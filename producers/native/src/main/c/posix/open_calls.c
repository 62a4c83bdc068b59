#include "open_calls.h"

#include "common/sys.h"
#include "common/text.h"
#include "core/data_actions.h"
#include "core/paths.h"
#include "core/plain_names.h"
#include "core/process.h"
#include "core/target_reports.h"
#include "descriptors.h"
#include "open_counts.h"
#include "python/hook_loader.h"
#include "signature_probe.h"
#include "unhooked_writes.h"
#include "write_failures.h"
#include "zarr/chunk_reads.h"
#include "zarr/temporary_files.h"

static THREAD_LOCAL const char *hdf5_name;
static THREAD_LOCAL struct file *hdf5_file;
static THREAD_LOCAL bool in_mpi_io;

void open_call_set_hdf5_name(const char *name)
{
    hdf5_name = name;
    hdf5_file = NULL;
}

void open_call_set_in_mpi_io(bool inside)
{
    in_mpi_io = inside;
}

void open_call_set_hdf5_target(struct file *file)
{
    hdf5_file = file;
}

struct file *open_call_hdf5_target(void)
{
    return hdf5_file && hdf5_file->kind == FILE_TARGET ? hdf5_file : NULL;
}

static bool writes(int flags)
{
    return (flags & O_ACCMODE) != O_RDONLY && !(flags & O_PATH);
}

struct open_call open_call_begin(int folder, const char *name, int flags)
{
    struct open_call call = {.folder = folder, .name = name, .flags = flags, .began = monotonic_nanos(),
                             .replacement = {ENTRY_ABSENT, false}};
    call.starts_plain = writes(flags) && (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    if (!writes(flags) || !(flags & O_TRUNC))
        return call;
    KEEP_ERRNO;
    call.is_temporary = flags & O_CREAT && !(flags & O_APPEND) && !hdf5_name && is_temporary_name(name);
    if (call.is_temporary || !process_is_ours())
        return call;
    /* Passes the name to the kernel before reading it, so that a bad pointer gives the job EFAULT and not a crash. */
    struct stat old;
    bool exists = sys_stat(folder, name, &old, 0);
    if (!exists && errno != ENOENT)
        return call;
    bool is_key = is_key_name(base_name(name));
    if (is_key)
        call.replacement = chunk_replacement(folder, name, exists ? &old : NULL);
    char *key BORROWED = exists && is_key ? path_of_name(folder, name) : NULL;
    bool is_chunk = key && store_locate(key).root;
    call.empties_target = exists && !is_chunk && probe_signature(folder, name, &old).format != FORMAT_UNKNOWN;
    if (call.empties_target)
        call.emptied = old;
    else
        call.starts_plain = !exists || (S_ISREG(old.st_mode) && old.st_nlink > 0 && !file_find(&old, FILE_TARGET));
    return call;
}

static bool is_for_hdf5(const struct open_call *call)
{
    /* Compares the names: HDF5's family and split drivers open other files, which are not HDF5 files on their own. */
    return hdf5_name && !in_mpi_io && strcmp(hdf5_name, call->name) == 0;
}

static void opened_by_hdf5(int fd, const struct stat *status)
{
    struct file *file = target_find_or_add(fd, status, (struct signature){FORMAT_HDF5, 0});
    if (!file)
        return;
    if (file->epoch != process.epoch) {
        file->target.created = status->st_size == 0;
        data_file_reopened(fd, status);
    }
    file->target.library = true;
    descriptor_attach(fd, file);
    hdf5_file = file;
}

static void opened_for_writing(const struct open_call *call, int fd)
{
    unhooked_writes_saw_output(false);
    struct file *temporary = call->is_temporary ? chunk_open_temporary(fd) : NULL;
    if (temporary)
        descriptor_attach(fd, temporary);
    if (call->empties_target) {
        char *path BORROWED = path_of_descriptor(fd);
        if (path) {
            data_file_discarded(path, &call->emptied);
            report_emptied(path);
        }
    }
    if (call->starts_plain && !call->is_temporary && !(call->flags & O_APPEND)) {
        descriptor_set_at_start(fd);
        plain_names_created(call->folder, call->name);
    }
    bool empties_key = call->flags & O_TRUNC && is_key_name(base_name(call->name));
    struct stat status;
    if ((!empties_key && !is_for_hdf5(call)) || !sys_fstat(fd, &status) || !S_ISREG(status.st_mode))
        return;
    if (is_for_hdf5(call)) {
        opened_by_hdf5(fd, &status);
        return;
    }
    /* Reported at once and not at the first write, because readers already see the chunk as empty. */
    struct file *chunk = chunk_open(fd, &status, call->replacement);
    if (chunk)
        descriptor_attach(fd, chunk);
}

static bool reads_key(const struct open_call *call)
{
    return (call->flags & O_ACCMODE) != O_WRONLY && !(call->flags & (O_TRUNC | O_PATH | O_DIRECTORY)) &&
           is_key_name(base_name(call->name));
}

static void opened(const struct open_call *call, int fd)
{
    bool is_read = reads_key(call);
    if (is_read && is_metadata_name(base_name(call->name))) {
        store_metadata_read();
        data_source_opened(fd);
        is_read = false;
    }
    if (!writes(call->flags) && is_for_hdf5(call))
        data_source_opened(fd);
    if (!is_read && !writes(call->flags)) {
        descriptors_closed_implicitly((unsigned)fd, (unsigned)fd);
        return;
    }
    struct descriptor *entry = descriptor_opened(fd, call->flags);
    if (entry && is_read)
        entry->read = chunk_read_opened(fd, call->began, writes(call->flags));
    if (entry && writes(call->flags))
        opened_for_writing(call, fd);
}

void open_call_end(const struct open_call *call, int fd)
{
    if (!process.watched)
        return;
    KEEP_ERRNO;
    if (fd < 0 && kept_errno != ENOENT) {
        if (call->flags & O_CREAT && is_file_system_error(kept_errno))
            failed_on_name("open", call->folder, call->name, is_for_hdf5(call));
        return;
    }
    open_counts_add(call->folder, call->name, call->flags & O_DIRECTORY);
    if (!writes(call->flags))
        python_load_hook_on_import(call->name);
    if (fd >= 0)
        opened(call, fd);
    else if (reads_key(call) && !is_metadata_name(base_name(call->name)) && process_is_ours())
        chunk_read_missed(call->folder, call->name, false);
}
