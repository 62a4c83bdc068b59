/* CRC32C (Castagnoli), as java.util.zip.CRC32C computes it. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Extends `crc`, which is 0 at the start, by these bytes. Uses the fastest code that this processor can run. */
uint32_t crc32c(uint32_t crc, const void *bytes, size_t length);
