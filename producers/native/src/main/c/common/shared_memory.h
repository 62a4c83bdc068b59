/* Memory that the processes of a node share through a file in the spool. Safe in a signal handler. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct shared_memory {
    _Atomic(void *) at;
    size_t bytes;
    bool must_exist; /* another program creates the file, empty */
};

/*
 * Maps the file once and returns its memory, which starts as zeros. NULL if there is no room, and without `allocate`
 * if no process has allocated it yet.
 */
void *shared_memory_map(struct shared_memory *memory, const char *path, bool allocate);
/* How much of such memory this process has mapped. The kernel counts changes to it as writes to files. */
int64_t shared_memory_bytes(void);
