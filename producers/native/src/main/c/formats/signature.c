#include "signature.h"

#include "common/sys.h"
#include "zip.h"

/* A superblock is at 0 or, after a user block, at 512, 1024, 2048 and so on. */
enum { FIRST_USER_BLOCK = 512, VERSION_AT = 8, HEAD_BYTES = 36 };
/* Enough for a zip entry's header with a long name. */
enum { PROBED_BYTES = 256 };

static bool is_hdf5(const void *bytes, size_t length)
{
    return length >= 8 && memcmp(bytes, "\211HDF\r\n\032\n", 8) == 0;
}

static bool is_netcdf3(const unsigned char *bytes, size_t length)
{
    return length >= 4 && memcmp(bytes, "CDF", 3) == 0 && (bytes[3] == 1 || bytes[3] == 2 || bytes[3] == 5);
}

bool starts_like_a_target(const void *bytes, size_t length)
{
    return is_hdf5(bytes, length) || is_netcdf3(bytes, length) || zip_starts_store(bytes, length);
}

bool may_hold_signature(const void *bytes, size_t length)
{
    enum { MAX_SEARCHED_BYTES = 64 << 10 };
    return length > MAX_SEARCHED_BYTES || starts_like_a_target(bytes, length) || memmem(bytes, length, "\211HDF", 4);
}

/* Checks the superblock's base address. A tar archive also has a file at 512, but that file's base address is 0. */
static bool is_based_at(const unsigned char *superblock, size_t length, int64_t offset)
{
    if (length < HEAD_BYTES)
        return false;
    int version = superblock[VERSION_AT];
    size_t address_bytes = superblock[version < 2 ? 13 : 9];
    int64_t base = 0;
    memcpy(&base, superblock + (version == 0 ? 24 : version == 1 ? 28 : 12), address_bytes < 8 ? address_bytes : 8);
    return base == offset;
}

static int64_t next_superblock_position(int64_t position)
{
    return position == 0 ? FIRST_USER_BLOCK : position * 2;
}

static enum format format_at(const unsigned char *bytes, size_t length, int64_t position)
{
    if (is_hdf5(bytes, length) && (position == 0 || is_based_at(bytes, length, position)))
        return FORMAT_HDF5;
    if (position == 0 && zip_starts_store(bytes, length))
        return FORMAT_ZIP;
    return position == 0 && is_netcdf3(bytes, length) ? FORMAT_NETCDF3 : FORMAT_UNKNOWN;
}

struct signature signature_in_bytes(const void *bytes, size_t length, int64_t offset)
{
    for (int64_t position = 0; position - offset < (int64_t)length && position <= INT32_MAX;
         position = next_superblock_position(position)) {
        if (position < offset)
            continue;
        size_t skipped = (size_t)(position - offset);
        enum format format = format_at((const unsigned char *)bytes + skipped, length - skipped, position);
        if (format != FORMAT_UNKNOWN)
            return (struct signature){format, position};
    }
    return (struct signature){FORMAT_UNKNOWN, 0};
}

struct signature signature_between(int fd, int64_t start, int64_t end)
{
    unsigned char head[PROBED_BYTES];
    for (int64_t position = 0; position < end && position <= INT32_MAX; position = next_superblock_position(position)) {
        if (position < start)
            continue;
        ssize_t bytes = sys_pread(fd, head, sizeof head, position);
        if (bytes <= 0)
            break;
        enum format format = format_at(head, (size_t)bytes, position);
        if (format != FORMAT_UNKNOWN)
            return (struct signature){format, position};
    }
    return (struct signature){FORMAT_UNKNOWN, 0};
}

struct signature signature_in_file(int fd, int64_t length)
{
    return signature_between(fd, 0, length);
}

int superblock_status(const void *bytes, size_t length)
{
    const unsigned char *superblock = bytes;
    if (length < HEAD_BYTES || !is_hdf5(bytes, length))
        return -1;
    /* Other bits are ignored, as old versions of HDF5 left them set in cleanly closed files. */
    return superblock[superblock[VERSION_AT] < 2 ? 20 : 11] & (STATUS_WRITING | STATUS_SWMR);
}

static bool has_signature_among(const void *bytes, size_t length, const char *signatures)
{
    for (; length >= 4 && *signatures; signatures += 4)
        if (memcmp(bytes, signatures, 4) == 0)
            return true;
    return false;
}

bool publishes_swmr_data(const void *bytes, size_t length)
{
    /* The fixed array counts too: a dataset of fixed size changes only that, and not its object header. */
    return has_signature_among(bytes, length, "OHDR" "OCHK" "FAHD" "FADB");
}

bool is_hdf5_metadata(const void *bytes, size_t length)
{
    return is_hdf5(bytes, length) || publishes_swmr_data(bytes, length) ||
           has_signature_among(bytes, length,
                               "TREE" "BTHD" "BTIN" "BTLF" "SNOD" "HEAP" "GCOL" "FRHP" "FHDB" "FHIB"
                               "FSHD" "FSSE" "SMTB" "SMLI" "EAHD" "EAIB" "EASB" "EADB");
}
