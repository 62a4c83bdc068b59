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

/* Returns a number for reads_got, or 0 if the file is no chunk. `began` is from before the open. */
uint32_t reads_opened(int fd, int64_t began, bool writable);
/* The first bytes of that chunk are now in this buffer. */
void reads_got(uint32_t read, int fd, const void *buffer, size_t length);
/* The job looked for this chunk in vain; `by_stat` if it did not try to open it. */
void reads_missed(int folder, const char *name, bool by_stat);

enum basis_rule {
    BASIS_DECLARED, /* only a read that the Python hook says is being rewritten */
    BASIS_LIKELY,   /* or one, not zarr-python's, that the write seems to follow from */
};

/* What a write of this chunk was made from; the version may be NO_VERSION. Uses that read up. */
struct basis reads_basis(const char *path, struct place place, enum basis_rule rule);
/* Whether this process has read the chunk, and no hook says what for. */
bool reads_lack_declaration(const char *path);

/* Blosc has refused these bytes. */
void reads_undecodable(const void *source, const char *detail);

/* What the Python hook declares. Times are on the monotonic clock. */
void reads_expect_declarations(void);
enum rewriting_stage {
    REWRITING_IDLE,
    REWRITING_READS,   /* whatever this thread reads now, it is going to rewrite */
    REWRITING_ENCODES, /* and has yet to */
    REWRITING_NOTHING, /* whatever it reads now, it only reads */
};
void reads_declare_thread(enum rewriting_stage stage);
/* The hook begins (1) or ends (-1) a read of its own. A chunk that fails to decode meanwhile is not reported. */
void reads_declare_hook(int change);
/* zarr-python has read this key since that time, so the read is no basis for anyone else's write. */
void reads_declare_own(const char *key, int64_t from);
/* The read of `path` between these times is being rewritten, or is so no longer. */
void reads_declare(const char *path, int64_t from, int64_t to, bool rewriting);
void reads_declare_undecodable(const char *path, int64_t from, int64_t to, const char *codec, const char *detail);
