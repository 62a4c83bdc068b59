/* Hooks that tell salvage which datasets a file has, and where their chunks go. */
#include "core/library_calls.h"
#include "guard/hdf5_guard.h"
#include "hdf5/chunk_locations.h"
#include "hdf5/copies.h"
#include "hdf5/parallel_names.h"
#include "loader/caller_symbols.h"
#include "parameter_lists.h"

#define CREATE_HOOK(name, arity, anonymous, ...)                                            \
    EXPORT(hid_t, name, PARAMETERS(arity))                                                  \
    {                                                                                       \
        struct dataset_creation creation = {__VA_ARGS__};                                   \
        struct dataset planned = parallel_dataset_planned(CALLER, creation);                \
        struct dataset_call entered = {.datasets = &planned, .count = 1, .creating = true}; \
        struct dataset_call outer = dataset_call_enter(CALLER, entered);                    \
        struct call call = call_enter(#name);                                               \
        hid_t result = REAL(name)(ARGUMENTS(arity));                                        \
        call_leave(call);                                                                   \
        dataset_call_leave(outer);                                                          \
        if (result >= 0 && planned.file)                                                    \
            parallel_dataset_created(CALLER, result, planned, creation);                    \
        else if (result >= 0)                                                               \
            dataset_created(CALLER, result, anonymous);                                     \
        if (result >= 0)                                                                    \
            hdf5_guard_created(CALLER, result, anonymous);                                  \
        return result;                                                                      \
    }

CREATE_HOOK(H5Dcreate1, 5, false, (hid_t)a1, (const char *)a2, (hid_t)a3, (hid_t)a4, (hid_t)a5)
CREATE_HOOK(H5Dcreate2, 7, false, (hid_t)a1, (const char *)a2, (hid_t)a3, (hid_t)a4, (hid_t)a6)
CREATE_HOOK(H5Dcreate_anon, 5, true, 0)

/* The first two arguments of these are a location and a name. */
#define OPEN_HOOK(name, count)                                                   \
    EXPORT(hid_t, name, PARAMETERS(count))                                       \
    {                                                                            \
        struct call call = call_enter(#name);                                    \
        hid_t result = REAL(name)(ARGUMENTS(count));                             \
        call_leave(call);                                                        \
        if (result >= 0)                                                         \
            parallel_object_opened(CALLER, (hid_t)a1, (const char *)a2, result); \
        return result;                                                           \
    }

OPEN_HOOK(H5Gopen2, 3)
OPEN_HOOK(H5Dopen2, 3)
OPEN_HOOK(H5Oopen, 3)

EXPORT(herr_t, H5Ocopy, PARAMETERS(6))
{
    struct dataset_call outer = dataset_call_enter(CALLER, (struct dataset_call){.copying = true});
    herr_t result = REAL(H5Ocopy)(ARGUMENTS(6));
    dataset_call_leave(outer);
    if (result >= 0) {
        object_copied(CALLER, (hid_t)a3, (const char *)a4);
        hdf5_guard_copied_into(CALLER, (hid_t)a3);
    }
    return result;
}

EXPORT(herr_t, H5Olink, hid_t object, hid_t group, const char *name, hid_t creation, hid_t access)
{
    herr_t result = REAL(H5Olink)(object, group, name, creation, access);
    if (result >= 0) {
        dataset_linked(CALLER, object);
        hdf5_guard_linked(CALLER, object);
    }
    return result;
}

EXPORT(herr_t, H5Lmove, hid_t from_group, const char *from, hid_t to_group, const char *to, hid_t creation,
       hid_t access)
{
    herr_t result = REAL(H5Lmove)(from_group, from, to_group, to, creation, access);
    if (result >= 0) {
        link_moved(CALLER, from_group, from, to_group, to);
        hdf5_guard_changed(CALLER, from_group ? from_group : to_group);
    }
    return result;
}

EXPORT(herr_t, H5Gmove2, hid_t from_group, const char *from, hid_t to_group, const char *to)
{
    herr_t result = REAL(H5Gmove2)(from_group, from, to_group, to);
    if (result >= 0) {
        link_moved(CALLER, from_group, from, to_group, to);
        hdf5_guard_changed(CALLER, from_group ? from_group : to_group);
    }
    return result;
}

EXPORT(herr_t, H5Ldelete, hid_t group, const char *name, hid_t access)
{
    herr_t result = REAL(H5Ldelete)(group, name, access);
    if (result >= 0) {
        link_moved(CALLER, group, name, 0, NULL);
        hdf5_guard_changed(CALLER, group);
    }
    return result;
}

EXPORT(herr_t, H5Gunlink, hid_t group, const char *name)
{
    herr_t result = REAL(H5Gunlink)(group, name);
    if (result >= 0) {
        link_moved(CALLER, group, name, 0, NULL);
        hdf5_guard_changed(CALLER, group);
    }
    return result;
}

typedef herr_t resizer(hid_t id, const uint64_t *shape);

/* H5Dextend leaves a dimension as it is if that is longer than it was told, so its result must be read back. */
static herr_t resize(resizer *real, const char *name, bool exact, const void *caller, hid_t id, const uint64_t *shape)
{
    bool guarded = hdf5_guard_will_change(caller, 1, &id, true);
    struct dataset dataset = dataset_for_writing(caller, id);
    struct dataset_call outer =
        dataset_call_enter(caller, (struct dataset_call){.datasets = &dataset, .count = 1, .resizing = true});
    struct call call = call_enter(name);
    herr_t result = real(id, shape);
    call_leave(call);
    dataset_call_leave(outer);
    uint64_t read_back[HDF5_MAX_RANK];
    const uint64_t *now = result < 0 ? NULL : exact ? shape : hdf5_read_shape(caller, id, read_back) ? read_back : NULL;
    if (now)
        dataset_resized(dataset, now);
    hdf5_guard_resized(caller, guarded, id, now);
    return result;
}

EXPORT(herr_t, H5Dset_extent, hid_t id, const uint64_t *shape)
{
    return resize(REAL(H5Dset_extent), "H5Dset_extent", true, CALLER, id, shape);
}

EXPORT(herr_t, H5Dextend, hid_t id, const uint64_t *shape)
{
    return resize(REAL(H5Dextend), "H5Dextend", false, CALLER, id, shape);
}

/*
 * The parameters of HDF5's private functions differ between versions, but all are integers or pointers. These hooks
 * forward more arguments than any version has, and return the whole result register.
 */
EXPORT(word, H5D__chunk_lookup, PARAMETERS(10))
{
    word result = REAL(H5D__chunk_lookup)(ARGUMENTS(10));
    if ((herr_t)result >= 0)
        chunk_looked_up((const void *)a1, (const uint64_t *)a2, (const void *)a3);
    return result;
}

EXPORT(word, H5D__chunk_file_alloc, PARAMETERS(10))
{
    __auto_type real = REAL(H5D__chunk_file_alloc);
    word result = real(ARGUMENTS(10));
    if ((herr_t)result >= 0)
        chunk_allocated(real, (const void *)a1, a2 != 0, (const void *)a3, (const uint64_t *)a5);
    return result;
}

EXPORT(word, H5D__chunk_dest, PARAMETERS(10))
{
    __auto_type real = REAL(H5D__chunk_dest);
    word result = real(ARGUMENTS(10));
    chunk_cache_destroyed(real, (const void *)a1);
    return result;
}
