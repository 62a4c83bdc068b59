/* Reads the records of a zip file in the bytes that a job writes; see PKWARE's APPNOTE.TXT, 4.3. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct zip_header {
    const char *name; /* not terminated */
    size_t name_length;
    size_t length; /* of the whole header */
};

/* The entry's header that the bytes start with. Its name is NULL if there is none. */
struct zip_header zip_header_in(const void *bytes, size_t length);
/* Whether they start with the header of an entry that is Zarr metadata. */
bool zip_starts_store(const void *bytes, size_t length);
/* Whether they end with the record that follows the directory, or with that and a comment. */
bool zip_ends_directory(const void *bytes, size_t length);
