/* Hooks for Blosc. They see a chunk fail to decode, whichever language the job is written in. */
#include <string.h>

#include "common/sys.h"
#include "common/text.h"
#include "core/library_calls.h"
#include "core/process.h"
#include "loader/caller_symbols.h"
#include "zarr/chunk_reads.h"

static int decompressed(const unsigned char *source, int result)
{
    /* A result of 0 is correct for a chunk without data. An empty file also gives 0, but has no format version. */
    bool failed = result < 0 || (result == 0 && (source[0] == 0 || memcmp(source + 4, "\0\0\0", 4) != 0));
    /* A failure inside H5Dread is reported by the hook for that. */
    if (!failed || call_in_progress())
        return result;
    KEEP_ERRNO;
    char detail[64];
    struct text text = text_in(detail, sizeof detail);
    text_add(&text, result < 0 ? "error during blosc decompression: -" : "error during blosc decompression: ");
    text_add_number(&text, (uint64_t)-(int64_t)result, 10);
    if (process_is_ours())
        chunk_read_blosc_failed(source, detail);
    return result;
}

EXPORT(int, blosc_decompress, const void *source, void *destination, size_t room)
{
    return decompressed(source, REAL(blosc_decompress)(source, destination, room));
}

EXPORT(int, blosc_decompress_ctx, const void *source, void *destination, size_t room, int threads)
{
    return decompressed(source, REAL(blosc_decompress_ctx)(source, destination, room, threads));
}
