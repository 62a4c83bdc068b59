#include "datasets.h"

#include <stdlib.h>

#include "common/sys.h"
#include "common/text.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/targets.h"
#include "parallel_names.h"

/* From H5Dpublic.h, H5Spublic.h and H5Tpublic.h. The layouts are in the order of enum storage. */
enum { H5D_CHUNKED = 2, H5D_FILL_VALUE_USER_DEFINED = 2, H5S_NULL = 2, H5T_REFERENCE = 7, H5T_VLEN = 9 };
/* From H5Ppublic.h and H5Zpublic.h. */
enum { H5P_DEFAULT = 0, H5Z_FILTER_DEFLATE = 1, H5Z_FILTER_SHUFFLE = 2, H5Z_FILTER_FLETCHER32 = 3 };

enum { MAX_CLIENT_VALUES = 256, MAX_HEX_BYTES = ENTRY_TYPE_MAX_STRING_BYTES / 2, WAYS = 8 };

/* On the heap, as it is too large for a small stack. */
struct description {
    uint64_t sizes[MAX_DIMENSIONS], limits[MAX_DIMENSIONS];
    struct number_list shape, max_shape, chunk;
    unsigned client_values[MAX_CLIENT_VALUES];
    unsigned char value[MAX_HEX_BYTES];
    char path[ENTRY_TYPE_MAX_STRING_BYTES + 1], filters[ENTRY_TYPE_MAX_STRING_BYTES + 1];
    char hex[ENTRY_TYPE_MAX_STRING_BYTES + 1];
};

/* The datasets that have been described. One that is evicted is described again. */
static struct cached_dataset {
    unsigned epoch;
    int handle;
    uint64_t address;
    struct dataset dataset;
} cache[16381];

/* The dataset's slot, or else a free one, or else one to evict. Needs the process lock. */
static struct cached_dataset *slot_of(struct dataset dataset, bool *found)
{
    size_t first = (dataset.address * 31 + (uint64_t)dataset.handle) % COUNT(cache);
    struct cached_dataset *spare = &cache[first];
    for (size_t way = 0; way < WAYS; way++) {
        struct cached_dataset *slot = &cache[(first + way) % COUNT(cache)];
        *found = slot->epoch == process.epoch && slot->handle == dataset.handle && slot->address == dataset.address;
        if (*found)
            return slot;
        /* Evicts the lowest handle, which is the oldest and so the most likely to be closed. */
        spare = slot->handle < spare->handle ? slot : spare;
    }
    return spare;
}

static bool find_cached(struct dataset *dataset)
{
    bool found = false;
    if (process_lock()) {
        const struct cached_dataset *slot = slot_of(*dataset, &found);
        *dataset = found ? slot->dataset : *dataset;
        process_unlock();
    }
    return found;
}

static void add_to_cache(struct dataset dataset)
{
    bool found;
    if (process_lock()) {
        *slot_of(dataset, &found) = (struct cached_dataset){process.epoch, dataset.handle, dataset.address, dataset};
        process_unlock();
    }
}

const char *format_numbers(struct number_list *numbers, const uint64_t *values, unsigned count)
{
    struct text text = text_in(numbers->text, sizeof numbers->text);
    for (unsigned i = 0; i < count; i++) {
        text_add(&text, i ? " " : "");
        text_add_number(&text, values[i], 10);
    }
    return numbers->text;
}

static void to_hex(char *hex, const unsigned char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        *hex++ = "0123456789abcdef"[bytes[i] >> 4];
        *hex++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *hex = '\0';
}

/* Returns the length of the encoded type, or 0 if it could not be journalled whole. */
static int journal_type(const void *caller, hid_t type, struct dataset dataset, char *hex)
{
    size_t length = 0;
    CALL_HDF5(herr_t, H5Tencode, (hid_t, void *, size_t *), type, NULL, &length);
    unsigned char *bytes = length ? calloc(1, length) : NULL;
    bool whole = bytes && CALL_HDF5(herr_t, H5Tencode, (hid_t, void *, size_t *), type, bytes, &length) >= 0;
    for (size_t at = 0; whole && at < length; at += MAX_HEX_BYTES) {
        to_hex(hex, bytes + at, length - at < MAX_HEX_BYTES ? length - at : MAX_HEX_BYTES);
        whole = journal_dataset_typed(dataset.handle, (int64_t)dataset.address, (int)at, hex);
    }
    free(bytes);
    return whole ? (int)length : 0;
}

/* Adds the client data that HDF5 adds when it creates a dataset. Returns false if that is not known. */
static bool complete_filter(int id, size_t element_size, size_t *count, struct description *into)
{
    if (id == H5Z_FILTER_SHUFFLE) {
        into->client_values[0] = (unsigned)element_size;
        *count = 1;
    }
    return id == H5Z_FILTER_SHUFFLE || id == H5Z_FILTER_DEFLATE || id == H5Z_FILTER_FLETCHER32;
}

/* Returns false if they do not fit. `element_size` is 0 unless the properties are those that the job passed. */
static bool read_filters(const void *caller, hid_t properties, size_t element_size, struct description *into)
{
    struct text text = text_in(into->filters, sizeof into->filters);
    int filters = CALL_HDF5(int, H5Pget_nfilters, (hid_t), properties);
    for (int i = 0; i < filters; i++) {
        unsigned flags = 0;
        size_t count = MAX_CLIENT_VALUES;
        int id =
            CALL_HDF5(int, H5Pget_filter2, (hid_t, int, unsigned *, size_t *, unsigned *, size_t, char *, unsigned *),
                      properties, i, &flags, &count, into->client_values, 0, NULL, NULL);
        text_add_number(&text, (unsigned)id, 10);
        text_add(&text, " ");
        text_add_number(&text, flags, 10);
        if (id < 0 || count > MAX_CLIENT_VALUES || (element_size && !complete_filter(id, element_size, &count, into)))
            return false;
        for (size_t value = 0; value < count; value++) {
            text_add(&text, " ");
            text_add_number(&text, into->client_values[value], 10);
        }
        text_add(&text, "\n");
    }
    return !text.cut;
}

/* Writes the fill value to `hex`, unless it consists of pointers. Returns false if it does not fit. */
static bool read_fill(const void *caller, hid_t properties, hid_t type, struct description *into)
{
    int state = 0;
    CALL_HDF5(herr_t, H5Pfill_value_defined, (hid_t, int *), properties, &state);
    if (state != H5D_FILL_VALUE_USER_DEFINED || CALL_HDF5(int, H5Tis_variable_str, (hid_t), type) ||
        CALL_HDF5(int, H5Tdetect_class, (hid_t, int), type, H5T_VLEN) ||
        CALL_HDF5(int, H5Tdetect_class, (hid_t, int), type, H5T_REFERENCE))
        return true;
    size_t size = CALL_HDF5(size_t, H5Tget_size, (hid_t), type);
    if (size > sizeof into->value ||
        CALL_HDF5(herr_t, H5Pget_fill_value, (hid_t, hid_t, void *), properties, type, into->value) < 0)
        return false;
    to_hex(into->hex, into->value, size);
    return true;
}

/* Returns the rank, or -1 if the dataset cannot hold anything. */
static int read_shape(const void *caller, hid_t id, struct description *into)
{
    hid_t space = CALL_HDF5(hid_t, H5Dget_space, (hid_t), id);
    if (space < 0)
        return -1;
    int rank =
        CALL_HDF5(int, H5Sget_simple_extent_dims, (hid_t, uint64_t *, uint64_t *), space, into->sizes, into->limits);
    rank = CALL_HDF5(int, H5Sget_simple_extent_type, (hid_t), space) == H5S_NULL ? -1 : rank;
    CALL_HDF5(herr_t, H5Sclose, (hid_t), space);
    format_numbers(&into->shape, into->sizes, rank > 0 ? (unsigned)rank : 0);
    format_numbers(&into->max_shape, into->limits, rank > 0 ? (unsigned)rank : 0);
    return rank;
}

/* Returns false for a dataset whose elements are not in this file. `details` may have its path already. */
static bool journal_description(const void *caller, hid_t id, hid_t type, hid_t properties, struct dataset *dataset,
                                bool created, struct description *details)
{
    bool given = properties != H5P_DEFAULT, parallel = dataset->file->target.collective;
    int layout = given ? CALL_HDF5(int, H5Pget_layout, (hid_t), properties) : STORAGE_CONTIGUOUS;
    if (layout < 0 || layout > H5D_CHUNKED || (given && CALL_HDF5(int, H5Pget_external_count, (hid_t), properties)))
        return false;
    int rank = read_shape(caller, id, details);
    if (rank < 0)
        return false;
    dataset->rank = (uint8_t)rank;
    dataset->chunked = layout == STORAGE_CHUNKED;
    dataset->awaits_storage = layout == STORAGE_CONTIGUOUS;
    if (dataset->chunked &&
        CALL_HDF5(int, H5Pget_chunk, (hid_t, int, uint64_t *), properties, rank, details->sizes) == rank)
        format_numbers(&details->chunk, details->sizes, dataset->rank);
    /* Skipped for an anonymous dataset, whose name HDF5 would search the whole file for. */
    if (!dataset->anonymous && !parallel &&
        CALL_HDF5(ssize_t, H5Iget_name, (hid_t, char *, size_t), id, details->path, sizeof details->path) >=
            (ssize_t)sizeof details->path)
        details->path[0] = '\0';
    int type_bytes = journal_type(caller, type, *dataset, details->hex);
    details->hex[0] = '\0';
    size_t element_size = parallel ? CALL_HDF5(size_t, H5Tget_size, (hid_t), type) : 0;
    bool has_filters = !given || read_filters(caller, properties, element_size, details);
    bool has_fill = !given || read_fill(caller, properties, type, details);
    dataset->filtered = details->filters[0] != '\0';
    journal_dataset_described(dataset->handle, (int64_t)dataset->address, created, has_filters && has_fill,
                              (enum storage)layout, type_bytes, details->path, details->shape.text,
                              details->max_shape.text, details->chunk.text, has_filters ? details->filters : "",
                              details->hex);
    return true;
}

static struct dataset describe(const void *caller, hid_t id, struct dataset dataset, bool created)
{
    struct description *description = calloc(1, sizeof *description);
    hid_t properties = description ? CALL_HDF5(hid_t, H5Dget_create_plist, (hid_t), id) : -1;
    hid_t type = properties >= 0 ? CALL_HDF5(hid_t, H5Dget_type, (hid_t), id) : -1;
    if (type < 0 || !journal_description(caller, id, type, properties, &dataset, created, description))
        dataset.file = NULL;
    if (type >= 0)
        CALL_HDF5(herr_t, H5Tclose, (hid_t), type);
    if (properties >= 0)
        CALL_HDF5(herr_t, H5Pclose, (hid_t), properties);
    free(description);
    add_to_cache(dataset);
    return dataset;
}

/* The result's handle is 0 if the dataset is not followed. */
static struct dataset identify(const void *caller, hid_t id)
{
    struct dataset dataset = {0};
    struct file *file = hdf5_serial_dataset(caller, id, &dataset.address);
    dataset.handle = file ? target_handle(file) : 0;
    dataset.file = dataset.handle ? file : NULL;
    return dataset;
}

bool dataset_is_described_here(const struct dataset *dataset)
{
    return dataset->file && (!dataset->file->target.collective || dataset->file->target.first_rank);
}

struct dataset parallel_dataset_planned(const void *caller, struct dataset_creation creation)
{
    KEEP_ERRNO;
    struct parallel_name named = parallel_name_at(caller, creation.location, creation.name);
    if (!named.file)
        return (struct dataset){0};
    path_return(&named.path);
    int handle = target_handle(named.file), rank = hdf5_rank_of_space(caller, creation.space);
    if (!handle || rank < 0)
        return (struct dataset){0};
    return (struct dataset){.file = named.file, .handle = handle, .address = named.identity, .rank = (uint8_t)rank};
}

void parallel_dataset_created(const void *caller, hid_t id, struct dataset planned, struct dataset_creation creation)
{
    KEEP_ERRNO;
    parallel_object_opened(caller, creation.location, creation.name, id);
    if (dataset_is_described_here(&planned)) {
        struct parallel_name named = parallel_name_at(caller, creation.location, creation.name);
        struct description *description = named.file ? calloc(1, sizeof *description) : NULL;
        if (description)
            strcpy(description->path, named.path);
        if (!description ||
            !journal_description(caller, id, creation.type, creation.properties, &planned, true, description))
            planned.file = NULL;
        free(description);
        path_return(&named.path);
    }
    add_to_cache(planned);
    /* Under MPI-IO, space is allocated at once. */
    dataset_written(caller, id, planned);
}

struct dataset dataset_for_writing(const void *caller, hid_t id)
{
    KEEP_ERRNO;
    struct dataset parallel = {0};
    struct file *collective = parallel_object(caller, id, &parallel.address);
    if (collective) {
        parallel.handle = target_handle(collective);
        return find_cached(&parallel) ? parallel : (struct dataset){0};
    }
    struct dataset dataset = identify(caller, id);
    return !dataset.handle || find_cached(&dataset) ? dataset : describe(caller, id, dataset, false);
}

struct dataset *datasets_for_writing(const void *caller, const hid_t *ids, size_t *count)
{
    KEEP_ERRNO;
    struct dataset *datasets = ids ? calloc(*count, sizeof *datasets) : NULL;
    *count = datasets ? *count : 0;
    for (size_t i = 0; i < *count; i++)
        datasets[i] = dataset_for_writing(caller, ids[i]);
    return datasets;
}

void datasets_written(const void *caller, const hid_t *ids, struct dataset *datasets, size_t count)
{
    KEEP_ERRNO;
    for (size_t i = 0; i < count; i++)
        dataset_written(caller, ids[i], datasets[i]);
    free(datasets);
}

struct dataset dataset_created(const void *caller, hid_t id, bool anonymous)
{
    KEEP_ERRNO;
    struct dataset dataset = identify(caller, id);
    dataset.anonymous = anonymous;
    return dataset.handle ? describe(caller, id, dataset, true) : dataset;
}

void dataset_linked(const void *caller, hid_t id)
{
    KEEP_ERRNO;
    struct dataset dataset = identify(caller, id);
    if (dataset.handle && find_cached(&dataset) && dataset.file && dataset.anonymous) {
        dataset.anonymous = false;
        describe(caller, id, dataset, false);
    }
}

void dataset_written(const void *caller, hid_t id, struct dataset dataset)
{
    if (!dataset.file || !dataset.awaits_storage)
        return;
    KEEP_ERRNO;
    /* For a contiguous dataset, neither of these calls flushes anything. */
    int64_t length = CALL_HDF5(int64_t, H5Dget_storage_size, (hid_t), id);
    int64_t offset = length > 0 ? CALL_HDF5(int64_t, H5Dget_offset, (hid_t), id) : -1;
    if (offset > 0 && journal_dataset_stored(dataset.handle, (int64_t)dataset.address, offset, length)) {
        dataset.awaits_storage = false;
        add_to_cache(dataset);
    }
}

void dataset_resized(struct dataset dataset, const uint64_t *shape)
{
    KEEP_ERRNO;
    struct number_list numbers;
    if (dataset_is_described_here(&dataset))
        journal_dataset_resized(dataset.handle, (int64_t)dataset.address,
                                format_numbers(&numbers, shape, dataset.rank));
}

/* Borrowed, or NULL. */
static char *path_of_link(const void *caller, const struct file *file, hid_t group, const char *name)
{
    if (file->target.collective)
        return parallel_name_at(caller, group, name).path;
    char *above BORROWED = path_borrow();
    if (above && *name != '/' && CALL_HDF5(ssize_t, H5Iget_name, (hid_t, char *, size_t), group, above, PATH_MAX) <= 0)
        return NULL;
    return above ? path_or_count_drop(path_join(above, name)) : NULL;
}

void link_moved(const void *caller, hid_t from_group, const char *from, hid_t to_group, const char *to)
{
    KEEP_ERRNO;
    /* 0 is H5L_SAME_LOC. */
    from_group = from_group ? from_group : to_group;
    struct file *file = hdf5_written_file_of(caller, from_group);
    int handle = file && (!file->target.collective || file->target.first_rank) ? target_handle(file) : 0;
    char *old_path BORROWED = handle ? path_of_link(caller, file, from_group, from) : NULL;
    char *new_path BORROWED = old_path && to ? path_of_link(caller, file, to_group ? to_group : from_group, to) : NULL;
    if (old_path)
        journal_link_moved(handle, old_path, new_path ? new_path : "");
    if (file && file->target.collective)
        parallel_links_changed(file);
}
