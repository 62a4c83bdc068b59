#include "frames.h"

#include <err.h>
#include <stdlib.h>

#include "common/crc32c.h"
#include "common/sys.h"

enum { FULL_BYTES = 16 << 20 };

static unsigned char *bytes;
static size_t length, room, open_at;

static unsigned char *grow(size_t more)
{
    if (length + more > room && !(bytes = realloc(bytes, room = 2 * (length + more))))
        errx(EXIT_FAILURE, "out of memory");
    length += more;
    return bytes + length - more;
}

void frame_open(void)
{
    open_at = length;
    grow(RECORDING_HEAD_BYTES);
}

void frame_add(const void *entries, size_t more)
{
    if (more > 0)
        memcpy(grow(more), entries, more);
}

unsigned char *journal_begin(uint16_t code, size_t body_bytes)
{
    uint16_t entry_bytes = (uint16_t)(ENTRY_TYPE_HEAD_BYTES + body_bytes);
    int64_t now = monotonic_nanos();
    return journal_put(journal_put(journal_put(grow(entry_bytes), &entry_bytes, 2), &code, 2), &now, 8);
}

void journal_commit(bool urgent)
{
    (void)urgent;
}

void frame_close(void)
{
    unsigned char *head = bytes + open_at;
    int64_t magic = RECORDING_MAGIC;
    uint32_t version = RECORDING_VERSION, entry_bytes = (uint32_t)(length - open_at - RECORDING_HEAD_BYTES);
    uint32_t checksum = crc32c(crc32c(0, &version, 1), head + RECORDING_HEAD_BYTES, entry_bytes);
    memcpy(head, &magic, sizeof magic);
    memcpy(head + RECORDING_VERSION_AT, &version, sizeof version);
    memcpy(head + RECORDING_LENGTH_AT, &entry_bytes, sizeof entry_bytes);
    memcpy(head + RECORDING_DIGEST_AT, &checksum, sizeof checksum);
}

const unsigned char *frames_bytes(void)
{
    return bytes;
}

size_t frames_length(void)
{
    return length;
}

bool frames_are_full(void)
{
    return length >= FULL_BYTES;
}

void frames_cut(size_t kept)
{
    length = kept;
}
