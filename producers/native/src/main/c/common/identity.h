/* Identifies this process, for the first entry of its journal. */
#pragma once
#include <stdint.h>

struct identity {
    int64_t start_ticks;
    int64_t pid_namespace;
    char host[72];
    char boot_id[40];
};

/* Not reentrant. Fields that cannot be read from /proc are zero or empty. */
const struct identity *identity_read(void);

/* Bits that differ between calls, processes and hosts. */
uint64_t random_bits(void);
