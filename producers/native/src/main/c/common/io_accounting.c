#include "io_accounting.h"

enum { BLOCK_BYTES = 512 };

THREAD_LOCAL int64_t hooked_bytes_written;

int64_t dirtied_bytes_in(const struct rusage *usage)
{
    return usage->ru_oublock * BLOCK_BYTES;
}

int64_t dirtied_bytes_of(int who)
{
    struct rusage usage = {0};
    getrusage(who, &usage);
    return dirtied_bytes_in(&usage);
}
