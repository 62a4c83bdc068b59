/* CRC32C (Castagnoli), as java.util.zip.CRC32C computes it. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Continues `crc`, which is 0 for no bytes, with the fastest code that this processor can run. */
uint32_t crc32c(uint32_t crc, const void *bytes, size_t length);
