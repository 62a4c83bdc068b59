/* Exits 0 if the portable CRC32C agrees with the standard and with the one chosen for this processor. */
#include <stdlib.h>

#include "common/crc32c.c"

int main(void)
{
    static unsigned char bytes[30000];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)rand();
    for (size_t length = 0; length < 29000; length += length < 2000 ? 1 : 61) {
        const unsigned char *start = bytes + length % 17;
        uint32_t whole = crc32c_portable(0, start, length);
        if (crc32c(0, start, length) != whole ||
            crc32c(crc32c(0, start, length / 3), start + length / 3, length - length / 3) != whole)
            return 1;
    }
    return crc32c_portable(0, "123456789", 9) != 0xe3069283;
}
