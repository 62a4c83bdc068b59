#include "parallel_names.h"

#include <stdlib.h>

#include "common/sys.h"
#include "common/text.h"
#include "core/paths.h"
#include "core/process.h"

/* Recently opened objects, by id. One that is evicted is no longer followed. Needs the process lock. */
static struct named_object {
    const void *library;
    hid_t id;
    struct file *file;
    uint64_t serial, identity;
    unsigned link_changes;
    char *path;
} objects[4093];

/* By file_index. All ranks change links together, so they agree on the count. */
static struct {
    _Atomic uint64_t serial; /* of the file, if it is followed */
    atomic_uint link_changes;
} files[MAX_OPEN_FILES];

static atomic_bool any_followed;

void parallel_file_opened(const void *caller, struct file *file, hid_t id)
{
    KEEP_ERRNO;
    hid_t properties = file->target.collective ? CALL_HDF5(hid_t, H5Fget_create_plist, (hid_t), id) : -1;
    if (properties < 0)
        return;
    uint64_t user_block = 1;
    CALL_HDF5(herr_t, H5Pget_userblock, (hid_t, uint64_t *), properties, &user_block);
    CALL_HDF5(herr_t, H5Pclose, (hid_t), properties);
    /* With a user block, HDF5's addresses are not the offsets of the writes. */
    if (user_block == 0) {
        files[file_index(file)].link_changes = 0;
        files[file_index(file)].serial = file->serial;
        any_followed = true;
    }
}

void parallel_links_changed(struct file *file)
{
    files[file_index(file)].link_changes++;
}

/* Copies the object's path to `path`, unless that is NULL or links have changed since. */
static struct file *look_up(const void *caller, hid_t id, uint64_t *identity, char *path)
{
    const void *library = hdf5_library_of(caller);
    if (!library || !process_lock())
        return NULL;
    const struct named_object *object = &objects[(uint64_t)id % COUNT(objects)];
    bool known = object->library == library && object->id == id && object->file->serial == object->serial;
    struct file *file = known ? object->file : NULL;
    *identity = object->identity;
    if (file && path && object->link_changes == files[file_index(file)].link_changes)
        strcpy(path, object->path);
    process_unlock();
    return file;
}

struct file *parallel_object(const void *caller, hid_t id, uint64_t *identity)
{
    KEEP_ERRNO;
    return any_followed ? look_up(caller, id, identity, NULL) : NULL;
}

/* Appends the components of `name` as HDF5 reads them. Returns false if they do not fit. */
static bool append_components(char *path, const char *name)
{
    size_t end = strcmp(path, "/") == 0 ? 0 : strlen(path);
    for (size_t length; *name; name += length ? length : 1) {
        length = strcspn(name, "/");
        if (length == 0 || (length == 1 && *name == '.'))
            continue;
        if (end + length + 2 > PATH_MAX)
            return false;
        path[end++] = '/';
        memcpy(path + end, name, length);
        path[end += length] = '\0';
    }
    return true;
}

struct parallel_name parallel_name_at(const void *caller, hid_t location, const char *name)
{
    KEEP_ERRNO;
    struct parallel_name found = {0};
    char *path = any_followed && name ? path_borrow() : NULL;
    if (!path)
        return found;
    struct file *whole = hdf5_collective_file_of(caller, location, false);
    struct file *file = whole ? whole : look_up(caller, location, &found.identity, path);
    if (whole || *name == '/')
        strcpy(path, "/");
    if (!file || files[file_index(file)].serial != file->serial || !*path || !append_components(path, name)) {
        path_return(&path);
        return (struct parallel_name){0};
    }
    uint64_t parts[] = {hash_string(path), files[file_index(file)].link_changes};
    return (struct parallel_name){file, path, hash_bytes(parts, sizeof parts) | UINT64_C(1) << 63};
}

void parallel_object_opened(const void *caller, hid_t location, const char *name, hid_t id)
{
    KEEP_ERRNO;
    struct parallel_name named = parallel_name_at(caller, location, name);
    if (!named.file)
        return;
    struct named_object object = {hdf5_library_of(caller), id, named.file, named.file->serial, named.identity,
                                  files[file_index(named.file)].link_changes, strdup(named.path)};
    path_return(&named.path);
    char *unused = object.path;
    if (object.path && process_lock()) {
        struct named_object *slot = &objects[(uint64_t)id % COUNT(objects)];
        unused = slot->path;
        *slot = object;
        process_unlock();
    }
    free(unused);
}
