#include "io_accounting.h"

enum { BLOCK_BYTES = 512 };

THREAD_LOCAL int64_t bytes_written_in_sight;

int64_t dirtied_in(const struct rusage *usage)
{
    return usage->ru_oublock * BLOCK_BYTES;
}

int64_t dirtied_by(int who)
{
    struct rusage usage = {0};
    getrusage(who, &usage);
    return dirtied_in(&usage);
}
