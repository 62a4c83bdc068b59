#include "objects.h"

#include "common/sys.h"
#include "common/text.h"
#include "core/host_paths.h"
#include "core/mounts.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/targets.h"
#include "guard/guard.h"
#include "loader/caller_symbols.h"
#include "unflushed_bytes.h"
#include "zarr/stores.h"

/* From H5Ipublic.h, H5Spublic.h, H5Opublic.h and H5Epublic.h. */
enum { H5I_FILE = 1, H5I_DATASET = 5, ID_TYPE_SHIFT = 56 };
enum { LAST_SPECIAL_SPACE = 2, H5O_INFO_BASIC = 1, H5E_DEFAULT = 0, WALK_UPWARD = 0 };

/* What is known of a recently used id. Two copies of the library hand out equal ids. */
struct object {
    const void *library;
    hid_t id;
    struct file *file;
    uint64_t serial;
    uint64_t address;
};

static struct object objects[251];
static atomic_bool any_written, any_collective;

/* Tells the copies of HDF5 apart, and is NULL for one older than 1.10. */
static const void *library_of(const void *caller)
{
    return function_beside(function_for(caller, "H5open"), "H5Fformat_convert");
}

void *hdf5_function(const void *caller, const char *name)
{
    void *function = function_beside(library_of(caller), name);
    return function ? function : (void *)no_such_function;
}

void hdf5_opened(const void *caller, struct file *file, const char *name)
{
    if (!library_of(caller))
        return;
    file->name = hash_string(name);
    file->target.described = any_written = true;
    if (file->target.collective)
        any_collective = true;
}

static char *file_name(const void *caller, hid_t id)
{
    char *name = path_borrow();
    if (name && ASK(ssize_t, H5Fget_name, (hid_t, char *, size_t), id, name, PATH_MAX) <= 0)
        path_return(&name);
    return name;
}

/* By the name first, which outlives a rename or a change of folder; else by where it leads now. */
static struct file *find_file(const void *caller, hid_t id)
{
    char *name BORROWED = file_name(caller, id);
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
    return named && named->target.described ? named : NULL;
}

/* Both H5O_info1_t and H5O_info2_t begin with a file number and the object's address. */
static uint64_t address_of(const void *caller, hid_t id, const struct file *file)
{
    herr_t (*get_info)(hid_t, void *, unsigned) = function_beside(library_of(caller), "H5Oget_info3");
    get_info = get_info ? get_info : function_beside(library_of(caller), "H5Oget_info2");
    uint64_t info[32];
    /* In a parallel file, reading an object header may take all the ranks. */
    bool can_ask = get_info && !file->target.collective && id >> ID_TYPE_SHIFT != H5I_FILE;
    return can_ask && get_info(id, info, H5O_INFO_BASIC) >= 0 ? info[1] : (uint64_t)id;
}

static struct object describe(const void *caller, hid_t id)
{
    const void *library = any_written ? library_of(caller) : NULL;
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
    return any_written && library_of(caller) ? find_file(caller, id) : NULL;
}

struct file *hdf5_serial_dataset(const void *caller, hid_t id, uint64_t *address)
{
    if (!any_written || id >> ID_TYPE_SHIFT != H5I_DATASET || !library_of(caller) ||
        ASK(int, H5Iis_valid, (hid_t), id) <= 0)
        return NULL;
    struct object object = describe(caller, id);
    *address = object.address;
    return object.address == (uint64_t)id ? NULL : object.file;
}

struct file *hdf5_collective_file_of(const void *caller, hid_t id, bool only_last_reference)
{
    if (!any_collective || id >> ID_TYPE_SHIFT != H5I_FILE || !library_of(caller))
        return NULL;
    KEEP_ERRNO;
    if (ASK(int, H5Iis_valid, (hid_t), id) <= 0 || (only_last_reference && ASK(int, H5Iget_ref, (hid_t), id) != 1))
        return NULL;
    return find_file(caller, id);
}

static int64_t selected_points(const void *caller, hid_t dataset, hid_t memory_space, hid_t file_space)
{
    hid_t given = file_space > LAST_SPECIAL_SPACE ? file_space : memory_space;
    if (given > LAST_SPECIAL_SPACE)
        return ASK(int64_t, H5Sget_select_npoints, (hid_t), given);
    hid_t whole = ASK(hid_t, H5Dget_space, (hid_t), dataset);
    if (whole < 0)
        return 0;
    int64_t points = ASK(int64_t, H5Sget_select_npoints, (hid_t), whole);
    ASK(herr_t, H5Sclose, (hid_t), whole);
    return points;
}

void hdf5_wrote(const void *caller, hid_t dataset, hid_t type, hid_t memory_space, hid_t file_space)
{
    KEEP_ERRNO;
    struct object object = describe(caller, dataset);
    int64_t points = object.file ? selected_points(caller, dataset, memory_space, file_space) : 0;
    if (points > 0)
        ledger_written(object.file, object.address, points * (int64_t)ASK(size_t, H5Tget_size, (hid_t), type));
}

void hdf5_wrote_bytes(const void *caller, hid_t dataset, int64_t bytes)
{
    KEEP_ERRNO;
    struct object object = describe(caller, dataset);
    if (object.file)
        ledger_written(object.file, object.address, bytes);
}

void hdf5_flushed_object(const void *caller, hid_t id)
{
    KEEP_ERRNO;
    struct object object = describe(caller, id);
    if (!object.file)
        return;
    ledger_dataset_flushed(object.file, object.address);
    guard_job_flushed(object.file, false);
}

void hdf5_flushed_file(const void *caller, hid_t id)
{
    KEEP_ERRNO;
    struct file *file = hdf5_written_file_of(caller, id);
    if (!file)
        return;
    ledger_file_flushed(file);
    guard_job_flushed(file, true);
}

/* H5E_error2_t */
struct error {
    hid_t class, major, minor;
    unsigned line;
    const char *function, *file, *description;
};

struct diagnosis {
    bool in_pipeline;
    bool not_the_data;
    char codec[32];
    char detail[200];
};

/* From the innermost error outward. */
static herr_t diagnose(unsigned depth, const struct error *error, void *context)
{
    struct diagnosis *diagnosis = context;
    const char *function = error->function ? error->function : "";
    const char *description = error->description ? error->description : "";
    if (depth == 0) {
        struct text detail = text_in(diagnosis->detail, sizeof diagnosis->detail);
        struct text codec = text_in(diagnosis->codec, sizeof diagnosis->codec);
        const char *filter = strstr(function, "filter_");
        text_add(&detail, description);
        text_add(&codec, filter ? filter + strlen("filter_") : ends_with(function, "_filter") ? function : "");
        if (ends_with(diagnosis->codec, "_filter"))
            *strrchr(diagnosis->codec, '_') = '\0';
    }
    if (starts_with(description, "filter returned failure"))
        diagnosis->in_pipeline = true;
    if (strstr(description, "alloc"))
        diagnosis->not_the_data = true;
    return 0;
}

static void report_undecodable(const void *caller, hid_t dataset, const struct diagnosis *diagnosis, int64_t began)
{
    struct file *written = hdf5_written_file_of(caller, dataset);
    char *name BORROWED = file_name(caller, dataset);
    char *path BORROWED = name ? path_of_file(AT_FDCWD, name) : NULL;
    char *key BORROWED = path_borrow();
    struct stat status;
    if (!path || !key || !sys_stat(AT_FDCWD, path, &status, 0))
        return;
    ASK(ssize_t, H5Iget_name, (hid_t, char *, size_t), dataset, key, PATH_MAX);
    int own = written ? target_handle_if_any(written) : 0, handle = own ? own : process_new_handle();
    if (!own && !report_opened(handle, FORMAT_HDF5, ACCESS_READ, is_shared(path), false, path))
        return;
    journal_decode_failed(handle, key, diagnosis->codec, diagnosis->detail, version_of(&status), 0, began);
    if (!own)
        journal_closed(handle, true);
}

void hdf5_read_failed(const void *caller, hid_t dataset, int64_t began)
{
    KEEP_ERRNO;
    if (!process_is_ours() || !library_of(caller))
        return;
    struct diagnosis diagnosis = {0};
    ASK(herr_t, H5Ewalk2, (hid_t, int, void *, void *), H5E_DEFAULT, WALK_UPWARD, diagnose, &diagnosis);
    if (!diagnosis.in_pipeline || diagnosis.not_the_data)
        return;
    hid_t errors = ASK(hid_t, H5Eget_current_stack, (int), 0);
    if (errors < 0)
        return;
    report_undecodable(caller, dataset, &diagnosis, began);
    ASK(herr_t, H5Eset_current_stack, (hid_t), errors);
}
