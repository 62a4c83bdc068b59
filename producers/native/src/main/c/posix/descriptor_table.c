#include "descriptor_table.h"

struct descriptor descriptors[DESCRIPTORS];

/* A descriptor is at its start while its `start` has this value, which is never 0. */
static _Atomic uint32_t current_start = 1;

void descriptor_set_at_start(int fd)
{
    descriptors[fd].start = current_start;
}

bool descriptor_is_at_start(int fd)
{
    return descriptor(fd) && descriptors[fd].start == current_start && !descriptors[fd].file;
}

void descriptor_left_start(int fd)
{
    if (descriptor(fd) && descriptors[fd].start)
        descriptors[fd].start = 0;
}

void descriptors_forget_starts(void)
{
    current_start += 2;
}
