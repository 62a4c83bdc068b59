#include "copies.h"

#include "common/sys.h"
#include "core/process.h"
#include "datasets.h"
#include "loader/caller_symbols.h"

/* From H5public.h, H5Opublic.h and H5Dpublic.h. */
enum { H5_INDEX_NAME = 0, H5_ITER_NATIVE = 2, H5O_INFO_BASIC = 1, H5D_CHUNK_IDX_EARRAY = 4 };

/* Each call of H5Dget_chunk_info walks the index from its start. */
enum { MAX_CHUNKS_ASKED_SINGLY = 1024 };

struct copy {
    struct dataset dataset;
    uint64_t chunk[MAX_DIMENSIONS];
};

static int journal_chunk(const uint64_t *corner, unsigned mask, uint64_t address, uint64_t length, void *context)
{
    const struct copy *copy = context;
    uint64_t position[MAX_DIMENSIONS];
    for (unsigned axis = 0; axis < copy->dataset.rank; axis++)
        position[axis] = corner[axis] / copy->chunk[axis];
    struct number_list numbers;
    journal_data_placed(copy->dataset.handle, (int64_t)copy->dataset.address, (int64_t)address, (int64_t)length,
                        (int32_t)mask, format_numbers(&numbers, position, copy->dataset.rank));
    return 0;
}

static bool journal_chunks_singly(const void *caller, hid_t id, hid_t space, struct copy *copy)
{
    uint64_t count = 0;
    if (CALL_HDF5(herr_t, H5Dget_num_chunks, (hid_t, hid_t, uint64_t *), id, space, &count) < 0 ||
        count > MAX_CHUNKS_ASKED_SINGLY)
        return false;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t corner[MAX_DIMENSIONS], address, length;
        unsigned mask;
        if (CALL_HDF5(herr_t, H5Dget_chunk_info,
                      (hid_t, hid_t, uint64_t, uint64_t *, unsigned *, uint64_t *, uint64_t *), id, space, i, corner,
                      &mask, &address, &length) < 0)
            return false;
        journal_chunk(corner, mask, address, length, copy);
    }
    return true;
}

/* Some releases list wrong positions for an extensible array whose unlimited axis is not the first. */
static bool positions_are_reliable(const void *caller, hid_t id, hid_t space)
{
    uint64_t limits[MAX_DIMENSIONS];
    int index = H5D_CHUNK_IDX_EARRAY;
    CALL_HDF5(herr_t, H5Dget_chunk_index_type, (hid_t, int *), id, &index);
    int rank = CALL_HDF5(int, H5Sget_simple_extent_dims, (hid_t, uint64_t *, uint64_t *), space, NULL, limits);
    return rank > 0 && (index != H5D_CHUNK_IDX_EARRAY || limits[0] == UINT64_MAX);
}

/* H5Dchunk_iter gave positions in other units during the development of 1.14. */
static bool can_iterate(const void *caller)
{
    unsigned major = 0, minor = 0, patch = 0;
    CALL_HDF5(herr_t, H5get_libversion, (unsigned *, unsigned *, unsigned *), &major, &minor, &patch);
    return major > 1 || minor >= 14;
}

/* The dataset is new, so these calls find nothing in its cache to flush. */
static bool journal_chunks(const void *caller, hid_t id, struct dataset dataset)
{
    struct copy copy = {dataset, {0}};
    hid_t properties = CALL_HDF5(hid_t, H5Dget_create_plist, (hid_t), id);
    if (properties < 0)
        return false;
    int rank = CALL_HDF5(int, H5Pget_chunk, (hid_t, int, uint64_t *), properties, dataset.rank, copy.chunk);
    CALL_HDF5(herr_t, H5Pclose, (hid_t), properties);
    /* Releases differ in whether a chunk's address counts the user block. */
    bool usable = rank == dataset.rank && dataset.file->target.signature.offset == 0;
    hid_t space = usable ? CALL_HDF5(hid_t, H5Dget_space, (hid_t), id) : -1;
    if (space < 0)
        return false;
    bool listed = positions_are_reliable(caller, id, space) &&
                  (can_iterate(caller) ? CALL_HDF5(herr_t, H5Dchunk_iter,
                                                   (hid_t, hid_t, __typeof__(&journal_chunk), void *), id, 0,
                                                   journal_chunk, &copy) >= 0
                                       : journal_chunks_singly(caller, id, space, &copy));
    CALL_HDF5(herr_t, H5Sclose, (hid_t), space);
    return listed;
}

static void journal_copy(const void *caller, hid_t id)
{
    struct dataset dataset = dataset_created(caller, id, false);
    if (!dataset.file)
        return;
    int64_t address = (int64_t)dataset.address;
    if (dataset.chunked && !journal_chunks(caller, id, dataset))
        journal_data_placed(dataset.handle, address, -1, 0, 0, "");
    int64_t length = dataset.awaits_storage ? CALL_HDF5(int64_t, H5Dget_storage_size, (hid_t), id) : 0;
    if (length > 0)
        journal_data_placed(dataset.handle, address, CALL_HDF5(int64_t, H5Dget_offset, (hid_t), id), length, 0, "");
}

static herr_t visit(hid_t top, const char *name, const void *info, void *caller)
{
    (void)info;
    hid_t id = CALL_HDF5(hid_t, H5Oopen, (hid_t, const char *, hid_t), top, name, 0);
    if (id >= 0) {
        journal_copy(caller, id);
        CALL_HDF5(herr_t, H5Oclose, (hid_t), id);
    }
    return 0;
}

void object_copied(const void *caller, hid_t group, const char *name)
{
    KEEP_ERRNO;
    struct file *file = hdf5_written_file_of(caller, group);
    if (!file || file->target.collective)
        return;
    herr_t (*walk)(hid_t, int, int, __typeof__(&visit), const void *, unsigned) =
        function_in_same_library(hdf5_library_of(caller), "H5Ovisit3");
    walk = walk ? walk : function_in_same_library(hdf5_library_of(caller), "H5Ovisit2");
    hid_t top = walk ? CALL_HDF5(hid_t, H5Oopen, (hid_t, const char *, hid_t), group, name, 0) : -1;
    if (top >= 0) {
        walk(top, H5_INDEX_NAME, H5_ITER_NATIVE, visit, caller, H5O_INFO_BASIC);
        CALL_HDF5(herr_t, H5Oclose, (hid_t), top);
    }
}
