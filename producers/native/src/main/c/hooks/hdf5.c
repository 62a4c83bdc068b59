/* Hooks for HDF5's calls that open, write, read, flush and close. */
#include "common/sys.h"
#include "core/library_calls.h"
#include "core/targets.h"
#include "guard/hdf5_guard.h"
#include "guard/overwrites.h"
#include "hdf5/chunk_locations.h"
#include "hdf5/objects.h"
#include "hdf5/parallel_names.h"
#include "hdf5/read_failures.h"
#include "loader/caller_symbols.h"
#include "parameter_lists.h"
#include "posix/open_calls.h"

/* Declares `result`, and sets it by making the call. */
#define MAKE_CALL(name, entering, ...)            \
    struct call call = entering;                  \
    __auto_type result = REAL(name)(__VA_ARGS__); \
    call_leave(call)

#define PLAIN_CALL(name, ...) MAKE_CALL(name, call_enter(#name), __VA_ARGS__)

/* Also declares `result`. Raw writes during the call are attributed to these datasets. */
#define WRITING_CALL(name, followed, number, skipped, ...)                                                         \
    struct dataset_call outer =                                                                                    \
        dataset_call_enter(CALLER, (struct dataset_call){.datasets = followed, .count = number, .mask = skipped}); \
    PLAIN_CALL(name, __VA_ARGS__);                                                                                 \
    dataset_call_leave(outer)

static void opened(const void *caller, const char *name, hid_t id, bool created)
{
    struct file *file = id >= 0 ? open_call_hdf5_target() : NULL;
    if (file) {
        hdf5_opened(caller, file, name);
        parallel_file_opened(caller, file, id);
        hdf5_guard_opened(caller, file, id, created);
    }
    open_call_set_hdf5_name(NULL);
}

EXPORT(hid_t, H5Fcreate, const char *name, unsigned flags, hid_t creation, hid_t access)
{
    open_call_set_hdf5_name(name);
    PLAIN_CALL(H5Fcreate, name, flags, creation, access);
    opened(CALLER, name, result, true);
    return result;
}

EXPORT(hid_t, H5Fopen, const char *name, unsigned flags, hid_t access)
{
    overwrites_restore_before_open(name);
    open_call_set_hdf5_name(name);
    PLAIN_CALL(H5Fopen, name, flags, access);
    opened(CALLER, name, result, false);
    return result;
}

EXPORT(herr_t, H5Dwrite, hid_t dataset, hid_t type, hid_t memory, hid_t file, hid_t transfer, const void *data)
{
    bool guarded = hdf5_guard_will_change(CALLER, 1, &dataset, false);
    struct dataset followed = dataset_for_writing(CALLER, dataset);
    WRITING_CALL(H5Dwrite, &followed, 1, NULL, dataset, type, memory, file, transfer, data);
    if (result >= 0) {
        dataset_written(CALLER, dataset, followed);
        hdf5_wrote(CALLER, dataset, type, memory, file);
    }
    hdf5_guard_wrote(CALLER, guarded, result >= 0, &dataset);
    return result;
}

EXPORT(herr_t, H5Dwrite_multi, size_t count, hid_t *datasets, hid_t *types, hid_t *memory, hid_t *file,
       hid_t transfer, const void **data)
{
    bool guarded = hdf5_guard_will_change(CALLER, count, datasets, false);
    size_t number = count;
    struct dataset *followed = datasets_for_writing(CALLER, datasets, &number);
    WRITING_CALL(H5Dwrite_multi, followed, number, NULL, count, datasets, types, memory, file, transfer, data);
    datasets_written(CALLER, datasets, followed, result >= 0 ? number : 0);
    for (size_t i = 0; result >= 0 && i < count; i++)
        hdf5_wrote(CALLER, datasets[i], types[i], memory[i], file[i]);
    hdf5_guard_wrote(CALLER, guarded, result >= 0 ? count : 0, datasets);
    return result;
}

/* The job has compressed this chunk itself, so only its compressed size can be counted. */
EXPORT(herr_t, H5Dwrite_chunk, hid_t dataset, hid_t transfer, uint32_t filters, const void *offset, size_t bytes,
       const void *data)
{
    bool guarded = hdf5_guard_will_change(CALLER, 1, &dataset, false);
    struct dataset followed = dataset_for_writing(CALLER, dataset);
    WRITING_CALL(H5Dwrite_chunk, &followed, 1, &filters, dataset, transfer, filters, offset, bytes, data);
    if (result >= 0)
        hdf5_wrote_bytes(CALLER, dataset, (int64_t)bytes);
    hdf5_guard_wrote(CALLER, guarded, result >= 0, &dataset);
    return result;
}

EXPORT(herr_t, H5Dread, hid_t dataset, hid_t type, hid_t memory, hid_t file, hid_t transfer, void *data)
{
    int64_t began = monotonic_nanos();
    PLAIN_CALL(H5Dread, dataset, type, memory, file, transfer, data);
    if (result < 0)
        hdf5_read_failed(CALLER, dataset, began);
    return result;
}

EXPORT(herr_t, H5Fflush, hid_t object, int scope)
{
    struct file *file = hdf5_collective_file_of(CALLER, object, false);
    uint64_t write_count = hdf5_guard_will_flush();
    MAKE_CALL(H5Fflush, call_enter_collective(file, "H5Fflush", false), object, scope);
    if (result >= 0)
        hdf5_guard_job_flushed(hdf5_flushed_file(CALLER, object), write_count);
    return result;
}

EXPORT(herr_t, H5Fstart_swmr_write, hid_t file)
{
    uint64_t write_count = hdf5_guard_will_flush();
    PLAIN_CALL(H5Fstart_swmr_write, file);
    if (result >= 0)
        hdf5_guard_job_flushed(hdf5_flushed_file(CALLER, file), write_count);
    return result;
}

#define OBJECT_FLUSH_HOOK(name)                  \
    EXPORT(herr_t, name, hid_t object)           \
    {                                            \
        PLAIN_CALL(name, object);                \
        if (result >= 0)                         \
            hdf5_flushed_object(CALLER, object); \
        return result;                           \
    }

OBJECT_FLUSH_HOOK(H5Dflush)
OBJECT_FLUSH_HOOK(H5Oflush)

EXPORT(herr_t, H5Awrite, hid_t attribute, hid_t type, const void *data)
{
    PLAIN_CALL(H5Awrite, attribute, type, data);
    if (result >= 0)
        hdf5_guard_wrote_attribute(CALLER, attribute);
    return result;
}

EXPORT(hid_t, H5Gcreate2, PARAMETERS(5))
{
    PLAIN_CALL(H5Gcreate2, ARGUMENTS(5));
    if (result >= 0)
        parallel_object_opened(CALLER, (hid_t)a1, (const char *)a2, result);
    if (result >= 0)
        hdf5_guard_changed(CALLER, result);
    return result;
}

EXPORT(herr_t, H5Fclose, hid_t id)
{
    MAKE_CALL(H5Fclose, call_enter_collective(hdf5_collective_file_of(CALLER, id, true), "H5Fclose", true), id);
    return result;
}

/* h5py closes a file by dropping the last reference to it. */
EXPORT(int, H5Idec_ref, hid_t id)
{
    struct file *file = hdf5_collective_file_of(CALLER, id, true);
    MAKE_CALL(H5Idec_ref, file ? call_enter_collective(file, "H5Fclose", true) : (struct call){0}, id);
    return result;
}

/* Calls that all ranks must make. The hooks only store their names, so that a hang can show where each rank is. */
#define NAMED_HOOK(name, count)             \
    EXPORT(hid_t, name, PARAMETERS(count))  \
    {                                       \
        PLAIN_CALL(name, ARGUMENTS(count)); \
        return result;                      \
    }

NAMED_HOOK(H5Dclose, 1)
NAMED_HOOK(H5Gclose, 1)
NAMED_HOOK(H5Acreate2, 6)
