/*
 * Remembers the chunks that this process has read recently. They show which version a later write was based on,
 * which reveals lost updates, and which chunk failed to decode.
 */
#pragma once
#include "stores.h"

/* The version of a chunk that was read in order to write the next one. */
struct basis {
    int64_t version;
    uint32_t digest;
    bool digested;
};

/* Returns an id for chunk_read_got_bytes, or 0 if the file is no chunk. `began` is the time before the open. */
uint32_t chunk_read_opened(int fd, int64_t began, bool writable);
/* The first bytes of that chunk are now in this buffer. */
void chunk_read_got_bytes(uint32_t read, int fd, const void *buffer, size_t length);
/* The job looked for this chunk and it does not exist. `by_stat` is true if it did not try to open it. */
void chunk_read_missed(int folder, const char *name, bool by_stat);

enum basis_rule {
    BASIS_DECLARED, /* only a read that the Python hook says is being rewritten */
    BASIS_LIKELY,   /* also a read by other code than zarr-python, if the write seems to follow from it */
};

/* Returns the basis of a write to this chunk, and marks that read as used. The version may be ENTRY_NO_VERSION. */
struct basis chunk_read_take_basis(const char *path, struct store_location location, enum basis_rule rule);
/* Whether this process has read the chunk while no Python hook is active to say why. */
bool chunk_read_is_undeclared(const char *path);

/* Whether this is Python's main thread with no declared stage. Native Zarr libraries work on other threads. */
bool thread_runs_python_script(void);

/* Blosc has failed to decode these bytes. */
void chunk_read_blosc_failed(const void *source, const char *detail);

/* The rest is called by the Python hook, to declare what zarr-python is doing. Times are on the monotonic clock. */
void chunk_reads_expect_declarations(void);
enum rewriting_stage {
    REWRITING_IDLE,
    REWRITING_READS,   /* this thread is going to rewrite the chunks that it reads */
    REWRITING_ENCODES, /* it has read them, and has not yet written them */
    REWRITING_NOTHING, /* it is not going to rewrite the chunks that it reads */
};
void declare_thread_stage(enum rewriting_stage stage);
/* The hook begins (1) or ends (-1) a read of its own. A chunk that fails to decode meanwhile is not reported. */
void declare_hook_reading(int change);
/* zarr-python has read this key since that time. Marks that read, so it is not taken as the basis of another write. */
void declare_zarr_read(const char *key, int64_t from);
/* Declares that the read of `path` between these times is being rewritten, or withdraws that. False if none. */
bool declare_rewrite(const char *path, int64_t from, int64_t to, bool rewriting);
void declare_undecodable(const char *path, int64_t from, int64_t to, const char *codec, const char *detail);
