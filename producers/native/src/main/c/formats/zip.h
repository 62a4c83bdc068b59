/* Parses zip structures in the bytes that a job writes; see PKWARE's APPNOTE.TXT, 4.3. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct zip_header {
    const char *name; /* not terminated */
    size_t name_length;
    size_t length; /* of the whole header */
};

/* Parses the entry header that the bytes start with. `name` is NULL if there is none. */
struct zip_header zip_header_in(const void *bytes, size_t length);
/* Whether the bytes start with the header of an entry that is Zarr metadata. */
bool zip_starts_store(const void *bytes, size_t length);
/* Whether the bytes end with the "end of central directory" structure, which a comment may follow. */
bool zip_ends_directory(const void *bytes, size_t length);
