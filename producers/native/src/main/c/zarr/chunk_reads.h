/*
 * Remembers the chunks that this process read last: to say what a later write was based on, and
 * which chunk would not decode.
 */
#pragma once
#include "stores.h"

/* What was read to make a chunk. */
struct basis {
    int64_t version;
    uint32_t digest;
    bool digested;
};

/* Returns a number for chunk_read_got_bytes, or 0 if the file is no chunk. `began` is from before the open. */
uint32_t chunk_read_opened(int fd, int64_t began, bool writable);
/* The first bytes of that chunk are now in this buffer. */
void chunk_read_got_bytes(uint32_t read, int fd, const void *buffer, size_t length);
/* The job looked for this chunk in vain; `by_stat` if it did not try to open it. */
void chunk_read_missed(int folder, const char *name, bool by_stat);

enum basis_rule {
    BASIS_DECLARED, /* only a read that the Python hook says is being rewritten */
    BASIS_LIKELY,   /* or one, not zarr-python's, that the write seems to follow from */
};

/* What a write of this chunk was made from; the version may be NO_VERSION. Uses that read up. */
struct basis chunk_read_take_basis(const char *path, struct store_location location, enum basis_rule rule);
/* Whether this process has read the chunk, and no hook says what for. */
bool chunk_read_is_undeclared(const char *path);

/* Blosc has refused these bytes. */
void chunk_read_blosc_failed(const void *source, const char *detail);

/* What the Python hook declares. Times are on the monotonic clock. */
void chunk_reads_expect_declarations(void);
enum rewriting_stage {
    REWRITING_IDLE,
    REWRITING_READS,   /* whatever this thread reads now, it is going to rewrite */
    REWRITING_ENCODES, /* and has yet to */
    REWRITING_NOTHING, /* whatever it reads now, it only reads */
};
void declare_thread_stage(enum rewriting_stage stage);
/* The hook begins (1) or ends (-1) a read of its own. A chunk that fails to decode meanwhile is not reported. */
void declare_hook_reading(int change);
/* zarr-python has read this key since that time, so the read is no basis for anyone else's write. */
void declare_zarr_read(const char *key, int64_t from);
/* The read of `path` between these times is being rewritten, or is so no longer. */
void declare_rewrite(const char *path, int64_t from, int64_t to, bool rewriting);
void declare_undecodable(const char *path, int64_t from, int64_t to, const char *codec, const char *detail);
