/*
 * Exits 0 if the portable CRC32C agrees with the standard, and with every variant that this processor
 * can run. Prints how many those are.
 */
#include <stdio.h>
#include <stdlib.h>

#include "common/crc32c.c"

static unsigned char bytes[1 << 20];

static bool agrees_on(crc_function *function, const unsigned char *start, size_t length)
{
    uint32_t whole = crc32c_portable(0, start, length);
    size_t part = length / 3;
    return function(0, start, length) == whole &&
           function(function(0, start, part), start + part, length - part) == whole;
}

static bool agrees(crc_function *function)
{
    for (size_t length = 0; length < 29000; length += length < 4000 ? 1 : 61)
        if (!agrees_on(function, bytes + length % 67, length))
            return false;
    return agrees_on(function, bytes, sizeof bytes);
}

int main(void)
{
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)rand();
    int tested = 0;
    for (size_t i = 0; i < sizeof VARIANTS / sizeof *VARIANTS; i++) {
        if (!VARIANTS[i].can_run())
            continue;
        if (!agrees(VARIANTS[i].function)) {
            fprintf(stderr, "variant %zu disagrees with the portable one\n", i);
            return 1;
        }
        tested++;
    }
    printf("%d variants\n", tested);
    return !agrees(crc32c) || crc32c_portable(0, "123456789", 9) != 0xe3069283;
}
