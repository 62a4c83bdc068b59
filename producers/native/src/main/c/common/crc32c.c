#include "crc32c.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

/* Polynomials are bit-reversed: the top bit is the constant term. */
#define POLYNOMIAL UINT32_C(0x82f63b78)
#define ONE UINT32_C(0x80000000)

typedef uint32_t digester(uint32_t, const void *, size_t);

/* Threads may race to fill a table, since all store the same values. */
#define STORE(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)
#define LOAD(place) atomic_load_explicit(&(place), memory_order_relaxed)

static uint32_t times_x_to_the(uint32_t value, size_t power)
{
    while (power-- > 0)
        value = value >> 1 ^ (value & 1 ? POLYNOMIAL : 0);
    return value;
}

static uint64_t word_at(const unsigned char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

uint32_t crc32c_portable(uint32_t digest, const void *bytes, size_t length)
{
    /* slices[n][b] is the effect of the byte b followed by n zero bytes. */
    static _Atomic uint32_t slices[8][256];
    static atomic_bool ready;
    if (!ready) {
        for (size_t n = 0; n < 8; n++)
            for (uint32_t byte = 0; byte < 256; byte++)
                STORE(slices[n][byte], times_x_to_the(byte, 8 * (n + 1)));
        ready = true;
    }
    const unsigned char *at = bytes;
    uint32_t state = ~digest;
    for (; length >= 8; at += 8, length -= 8) {
        uint64_t word = word_at(at) ^ state;
        state = 0;
        for (int n = 7; n >= 0; n--, word >>= 8)
            state ^= LOAD(slices[n][word & 0xff]);
    }
    for (; length > 0; at++, length--)
        state = state >> 8 ^ LOAD(slices[0][(state ^ *at) & 0xff]);
    return ~state;
}

#if defined(__x86_64__)
#include <cpuid.h>
#include <nmmintrin.h>
#include <wmmintrin.h>

#define HARDWARE __attribute__((target("sse4.2,pclmul")))

/* The instruction takes three cycles and can start every cycle, so three lanes run side by side. */
static struct {
    const size_t bytes;
    _Atomic uint32_t skip;
} lanes[] = {{.bytes = 4096}, {.bytes = 168}};

/* The state after a lane of zeros. */
HARDWARE static uint64_t skip_lane(uint64_t state, uint32_t skip)
{
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi32_si128((int)state), _mm_cvtsi32_si128((int)skip), 0);
    return _mm_crc32_u64(0, (uint64_t)_mm_cvtsi128_si64(product));
}

HARDWARE static uint32_t crc32c_hardware(uint32_t digest, const void *bytes, size_t length)
{
    const unsigned char *at = bytes;
    uint64_t state = ~digest;
    for (size_t size = 0; size < sizeof lanes / sizeof *lanes; size++) {
        size_t lane = lanes[size].bytes;
        uint32_t skip = LOAD(lanes[size].skip);
        for (; length >= 3 * lane; at += 3 * lane, length -= 3 * lane) {
            uint64_t second = 0, third = 0;
            for (size_t i = 0; i < lane; i += 8) {
                state = _mm_crc32_u64(state, word_at(at + i));
                second = _mm_crc32_u64(second, word_at(at + lane + i));
                third = _mm_crc32_u64(third, word_at(at + 2 * lane + i));
            }
            state = skip_lane(skip_lane(state, skip) ^ second, skip) ^ third;
        }
    }
    for (; length >= 8; at += 8, length -= 8)
        state = _mm_crc32_u64(state, word_at(at));
    for (; length > 0; at++, length--)
        state = _mm_crc32_u8((uint32_t)state, *at);
    return ~(uint32_t)state;
}

static digester *choose(void)
{
    unsigned a, b, features, d;
    if (!__get_cpuid(1, &a, &b, &features, &d) || !(features & bit_SSE4_2) || !(features & bit_PCLMUL))
        return crc32c_portable;
    /* In skip_lane the multiplication adds one power of x, and the CRC instruction 32. */
    for (size_t size = 0; size < sizeof lanes / sizeof *lanes; size++)
        STORE(lanes[size].skip, times_x_to_the(ONE, 8 * lanes[size].bytes - 33));
    return crc32c_hardware;
}
#else
static digester *choose(void)
{
    return crc32c_portable;
}
#endif

uint32_t crc32c(uint32_t digest, const void *bytes, size_t length)
{
    static _Atomic(digester *) chosen;
    /* GCC would load it as a plain pointer if it were called by its own name. */
    digester *function = chosen;
    if (!function)
        chosen = function = choose();
    return function(digest, bytes, length);
}
