#include "objects.h"

#include "common/sys.h"
#include "common/text.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/targets.h"
#include "loader/caller_symbols.h"
#include "unflushed_bytes.h"

/* From H5Ipublic.h, H5Spublic.h and H5Opublic.h. */
enum { H5I_FILE = 1, H5I_DATASPACE = 4, H5I_DATASET = 5, ID_TYPE_SHIFT = 56 };
enum { LAST_SPECIAL_SPACE = 2, H5O_INFO_BASIC = 1 };

/* A cache of recently used ids. The key includes the library, as two copies of it hand out equal ids. */
struct object {
    const void *library;
    hid_t id;
    struct file *file;
    uint64_t serial;
    uint64_t address;
};

static struct object objects[251];
static atomic_bool any_written, any_collective;

const void *hdf5_library_of(const void *caller)
{
    return function_in_same_library(function_for_caller(caller, "H5open"), "H5Fformat_convert");
}

void *hdf5_function(const void *caller, const char *name)
{
    void *function = function_in_same_library(hdf5_library_of(caller), name);
    return function ? function : (void *)no_such_function;
}

void hdf5_opened(const void *caller, struct file *file, const char *name)
{
    KEEP_ERRNO;
    int handle = caller_is_named(caller, "libnetcdf") ? target_handle(file) : 0;
    if (handle)
        journal_netcdf_opened(handle);
    if (!hdf5_library_of(caller))
        return;
    file->name = hash_string(name);
    file->target.calls_visible = any_written = true;
    if (file->target.collective)
        any_collective = true;
}

char *hdf5_file_name(const void *caller, hid_t id)
{
    char *name = path_borrow();
    if (name && CALL_HDF5(ssize_t, H5Fget_name, (hid_t, char *, size_t), id, name, PATH_MAX) <= 0)
        path_return(&name);
    return name;
}

/* Matches the name that the file was opened by, which survives a rename or chdir. Failing that, stats the name. */
static struct file *find_file(const void *caller, hid_t id)
{
    char *name BORROWED = hdf5_file_name(caller, id);
    if (!name)
        return NULL;
    uint64_t hash = hash_string(name);
    struct file *named = NULL;
    int matches = 0;
    EACH_FILE(file, FILE_TARGET) {
        if (file->name == hash) {
            named = file;
            matches++;
        }
    }
    struct stat status;
    if (matches != 1)
        named = sys_stat(AT_FDCWD, name, &status, 0) ? file_find(&status, FILE_TARGET) : NULL;
    return named && named->target.calls_visible ? named : NULL;
}

/* Both H5O_info1_t and H5O_info2_t begin with a file number and the object's address. */
static uint64_t address_of(const void *caller, hid_t id, const struct file *file)
{
    herr_t (*get_info)(hid_t, void *, unsigned) = function_in_same_library(hdf5_library_of(caller), "H5Oget_info3");
    get_info = get_info ? get_info : function_in_same_library(hdf5_library_of(caller), "H5Oget_info2");
    uint64_t info[32];
    /* Skipped for a parallel file, where reading an object header may need all the ranks. */
    bool can_ask = get_info && !file->target.collective && id >> ID_TYPE_SHIFT != H5I_FILE;
    return can_ask && get_info(id, info, H5O_INFO_BASIC) >= 0 ? info[1] : (uint64_t)id;
}

static struct object describe(const void *caller, hid_t id)
{
    const void *library = any_written ? hdf5_library_of(caller) : NULL;
    if (!library || !process_lock())
        return (struct object){0};
    struct object *slot = &objects[(uint64_t)id % COUNT(objects)], object = *slot;
    process_unlock();
    if (object.library == library && object.id == id && object.file->serial == object.serial)
        return object;
    struct file *file = find_file(caller, id);
    if (!file)
        return (struct object){0};
    object = (struct object){library, id, file, file->serial, address_of(caller, id, file)};
    if (process_lock()) {
        *slot = object;
        process_unlock();
    }
    return object;
}

struct file *hdf5_file_of(const void *caller, hid_t id, uint64_t *address)
{
    struct object object = describe(caller, id);
    *address = object.address;
    return object.file;
}

struct file *hdf5_written_file_of(const void *caller, hid_t id)
{
    return any_written && hdf5_library_of(caller) ? find_file(caller, id) : NULL;
}

struct file *hdf5_serial_dataset(const void *caller, hid_t id, uint64_t *address)
{
    if (!any_written || id >> ID_TYPE_SHIFT != H5I_DATASET || !hdf5_library_of(caller) ||
        CALL_HDF5(int, H5Iis_valid, (hid_t), id) <= 0)
        return NULL;
    struct object object = describe(caller, id);
    *address = object.address;
    return object.address == (uint64_t)id ? NULL : object.file;
}

struct file *hdf5_collective_file_of(const void *caller, hid_t id, bool only_last_reference)
{
    if (!any_collective || id >> ID_TYPE_SHIFT != H5I_FILE || !hdf5_library_of(caller))
        return NULL;
    KEEP_ERRNO;
    if (CALL_HDF5(int, H5Iis_valid, (hid_t), id) <= 0 ||
        (only_last_reference && CALL_HDF5(int, H5Iget_ref, (hid_t), id) != 1))
        return NULL;
    return find_file(caller, id);
}

bool hdf5_read_shape(const void *caller, hid_t dataset, uint64_t shape[HDF5_MAX_RANK])
{
    KEEP_ERRNO;
    hid_t space = CALL_HDF5(hid_t, H5Dget_space, (hid_t), dataset);
    if (space < 0)
        return false;
    int rank = CALL_HDF5(int, H5Sget_simple_extent_dims, (hid_t, uint64_t *, uint64_t *), space, shape, NULL);
    CALL_HDF5(herr_t, H5Sclose, (hid_t), space);
    return rank > 0;
}

int hdf5_rank_of_space(const void *caller, hid_t space)
{
    KEEP_ERRNO;
    bool valid = space >> ID_TYPE_SHIFT == H5I_DATASPACE && CALL_HDF5(int, H5Iis_valid, (hid_t), space) > 0;
    return valid ? CALL_HDF5(int, H5Sget_simple_extent_ndims, (hid_t), space) : -1;
}

static int64_t selected_points(const void *caller, hid_t dataset, hid_t memory_space, hid_t file_space)
{
    hid_t given = file_space > LAST_SPECIAL_SPACE ? file_space : memory_space;
    if (given > LAST_SPECIAL_SPACE)
        return CALL_HDF5(int64_t, H5Sget_select_npoints, (hid_t), given);
    hid_t whole = CALL_HDF5(hid_t, H5Dget_space, (hid_t), dataset);
    if (whole < 0)
        return 0;
    int64_t points = CALL_HDF5(int64_t, H5Sget_select_npoints, (hid_t), whole);
    CALL_HDF5(herr_t, H5Sclose, (hid_t), whole);
    return points;
}

void hdf5_wrote(const void *caller, hid_t dataset, hid_t type, hid_t memory_space, hid_t file_space)
{
    KEEP_ERRNO;
    struct object object = describe(caller, dataset);
    int64_t points = object.file ? selected_points(caller, dataset, memory_space, file_space) : 0;
    if (points > 0)
        unflushed_add(object.file, object.address, points * (int64_t)CALL_HDF5(size_t, H5Tget_size, (hid_t), type));
}

void hdf5_wrote_bytes(const void *caller, hid_t dataset, int64_t bytes)
{
    KEEP_ERRNO;
    struct object object = describe(caller, dataset);
    if (object.file)
        unflushed_add(object.file, object.address, bytes);
}

void hdf5_flushed_object(const void *caller, hid_t id)
{
    KEEP_ERRNO;
    struct object object = describe(caller, id);
    if (object.file)
        unflushed_clear_dataset(object.file, object.address);
}

struct file *hdf5_flushed_file(const void *caller, hid_t id)
{
    KEEP_ERRNO;
    struct file *file = hdf5_written_file_of(caller, id);
    if (file)
        unflushed_clear_file(file);
    return file;
}
