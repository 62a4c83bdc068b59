#include "zip.h"

#include <string.h>

#include "zarr_keys.h"

enum { NAME_LENGTH_AT = 26, EXTRA_LENGTH_AT = 28, NAME_AT = 30, MAX_END_RECORD = 22 + 0xffff };

static size_t length_at(const unsigned char *header, int offset)
{
    return header[offset] | (size_t)header[offset + 1] << 8;
}

struct zip_header zip_header_in(const void *bytes, size_t length)
{
    if (length < NAME_AT || memcmp(bytes, "PK\3\4", 4) != 0 || NAME_AT + length_at(bytes, NAME_LENGTH_AT) > length)
        return (struct zip_header){0};
    size_t name_length = length_at(bytes, NAME_LENGTH_AT);
    return (struct zip_header){(const char *)bytes + NAME_AT, name_length,
                               NAME_AT + name_length + length_at(bytes, EXTRA_LENGTH_AT)};
}

bool zip_starts_store(const void *bytes, size_t length)
{
    struct zip_header header = zip_header_in(bytes, length);
    if (!header.name)
        return false;
    const char *slash = memrchr(header.name, '/', header.name_length), *base = slash ? slash + 1 : header.name;
    size_t base_length = header.name_length - (size_t)(base - header.name);
    char text[16] = "";
    if (base_length < sizeof text)
        memcpy(text, base, base_length);
    return is_metadata_name(text);
}

bool zip_ends_directory(const void *bytes, size_t length)
{
    size_t searched = length < MAX_END_RECORD ? length : MAX_END_RECORD;
    return memmem((const char *)bytes + length - searched, searched, "PK\5\6", 4) != NULL;
}
