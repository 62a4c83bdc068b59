#include "superblock.h"

#include <string.h>

#include "signature.h"

enum { VERSION_AT = 8, MAX_VERSION = 3 };

/* Where the fields are. The addresses are the base, another, the end of the file, and another. */
struct layout {
    size_t flags_at, addresses_at, address_bytes;
    bool has_checksum;
};

static struct layout layout_of(const unsigned char *bytes)
{
    int version = bytes[VERSION_AT];
    return version < 2 ? (struct layout){20, version == 0 ? 24 : 28, bytes[13], false}
                       : (struct layout){11, 12, bytes[9], true};
}

static uint64_t address(const unsigned char *bytes, struct layout layout, size_t index)
{
    uint64_t value = 0;
    memcpy(&value, bytes + layout.addresses_at + index * layout.address_bytes, layout.address_bytes);
    return value;
}

int64_t superblock_data_end(const unsigned char bytes[SUPERBLOCK_BYTES], int64_t offset)
{
    struct layout layout = layout_of(bytes);
    if (superblock_status(bytes, SUPERBLOCK_BYTES) < 0 || bytes[VERSION_AT] > MAX_VERSION || layout.address_bytes > 8)
        return -1;
    /* The base differs from the offset if a user block was put in front of a finished file. */
    uint64_t base = address(bytes, layout, 0), end = address(bytes, layout, 2);
    return end > base && end < INT64_MAX / 2 ? (int64_t)(end - base) + offset : -1;
}

static uint32_t rotated(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

/* Bob Jenkins's lookup3, which HDF5 uses for its metadata. Each step updates the next of three words in turn. */
static uint32_t lookup3(const unsigned char *bytes, size_t length)
{
    static const int MIX[] = {4, 6, 8, 16, 19, 4}, FINISH[] = {14, 11, 25, 16, 4, 14, 24};
    uint32_t seed = 0xdeadbeef + (uint32_t)length, state[3] = {seed, seed, seed};
    for (size_t at = 0; at < length; at += sizeof state) {
        uint32_t block[3] = {0};
        memcpy(block, bytes + at, length - at < sizeof block ? length - at : sizeof block);
        for (int i = 0; i < 3; i++)
            state[i] += block[i];
        for (int i = 0; i < 6 && at + sizeof block < length; i++) {
            uint32_t *previous = &state[(i + 2) % 3];
            state[i % 3] = (state[i % 3] - *previous) ^ rotated(*previous, MIX[i]);
            *previous += state[(i + 1) % 3];
        }
    }
    for (int i = 0; i < 7; i++) {
        uint32_t previous = state[(i + 1) % 3];
        state[(i + 2) % 3] = (state[(i + 2) % 3] ^ previous) - rotated(previous, FINISH[i]);
    }
    return state[2];
}

void superblock_mark_closed(unsigned char bytes[SUPERBLOCK_BYTES])
{
    struct layout layout = layout_of(bytes);
    bytes[layout.flags_at] &= (unsigned char)~(STATUS_WRITING | STATUS_SWMR);
    if (layout.has_checksum) {
        size_t covered = layout.addresses_at + 4 * layout.address_bytes;
        uint32_t checksum = lookup3(bytes, covered);
        memcpy(bytes + covered, &checksum, sizeof checksum);
    }
}
