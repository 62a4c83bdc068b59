#include "zarr_keys.h"

#include <string.h>

#include "common/sys.h"

const char *const NODE_METADATA[] = {"zarr.json", ".zarray", ".zgroup"};

bool is_node_metadata_name(const char *name)
{
    for (size_t i = 0; i < COUNT(NODE_METADATA); i++)
        if (*name == *NODE_METADATA[i] && strcmp(name, NODE_METADATA[i]) == 0)
            return true;
    return false;
}

bool is_metadata_name(const char *name)
{
    return is_node_metadata_name(name) || strcmp(name, ".zattrs") == 0 || strcmp(name, ".zmetadata") == 0;
}

bool is_chunk_part(const char *name)
{
    size_t length = *name == 'c' ? 1 + (name[1] == '.' ? strspn(name + 1, "0123456789.") : 0)
                    : *name != '.' ? strspn(name, "0123456789.")
                                   : 0;
    return length > 0 && (name[length] == '\0' || name[length] == '/');
}

bool is_key_name(const char *name)
{
    return is_chunk_part(name) || is_metadata_name(name);
}
