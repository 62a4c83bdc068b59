/* The names of a Zarr store's files: Zarr 2 specification, "Metadata"; Zarr 3 specification, "Storage". */
#pragma once
#include <stdbool.h>

extern const char *const NODE_METADATA[3];

/* Whether it is the file that makes its folder a group or an array. */
bool is_node_metadata_name(const char *name);
bool is_metadata_name(const char *name);
/* Whether a file's name could be that of metadata, or the end of a chunk's key. Cheap. */
bool is_key_name(const char *name);
/* Whether the name starts with a part of a chunk key, such as "c", "7", "0.7" or "c.0.7", up to a slash or its end. */
bool is_chunk_part(const char *name);
