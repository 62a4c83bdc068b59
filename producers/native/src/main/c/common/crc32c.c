#include "crc32c.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "crc32c_processor.h"

/* Polynomials are bit-reversed: the top bit is the constant term. */
#define POLYNOMIAL UINT32_C(0x82f63b78)

typedef uint32_t crc_function(uint32_t, const void *, size_t);

/* Threads may race to fill a table. That is harmless, as all store the same values. */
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

static uint32_t crc32c_portable(uint32_t crc, const void *bytes, size_t length)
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
    uint32_t state = ~crc;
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

#ifdef WITH_CRC
/*
 * The instruction takes three cycles and can start every cycle, so three lanes run side by side.
 * `skip` is x^(8 * bytes - 33): in skip_lane the multiplication adds one power of x, and the instruction 32.
 */
static const struct lane {
    size_t bytes;
    uint32_t skip;
} LANES[] = {{4096, 0x82f89c77}, {168, 0x1b3d8f29}};

/* The state after a lane of zeros. */
WITH_CRC static uint64_t skip_lane(uint64_t state, const struct lane *lane)
{
    return crc_word(0, carryless_product(state, lane->skip));
}

WITH_CRC static uint32_t crc32c_interleaved(uint32_t crc, const void *bytes, size_t length)
{
    const unsigned char *at = bytes;
    uint64_t state = ~crc;
    for (const struct lane *lane = LANES; lane < LANES + sizeof LANES / sizeof *LANES; lane++) {
        for (; length >= 3 * lane->bytes; at += 3 * lane->bytes, length -= 3 * lane->bytes) {
            uint64_t second = 0, third = 0;
            for (size_t i = 0; i < lane->bytes; i += 8) {
                state = crc_word(state, word_at(at + i));
                second = crc_word(second, word_at(at + lane->bytes + i));
                third = crc_word(third, word_at(at + 2 * lane->bytes + i));
            }
            state = skip_lane(skip_lane(state, lane) ^ second, lane) ^ third;
        }
    }
    for (; length >= 8; at += 8, length -= 8)
        state = crc_word(state, word_at(at));
    for (; length > 0; at++, length--)
        state = crc_byte((uint32_t)state, *at);
    return ~(uint32_t)state;
}
#endif

#ifdef WITH_FOLDING
enum { VECTOR = 64, STRIDE = 4 * VECTOR, WORTH_ALIGNING = 8192 };

/* Folds `earlier` into `later`, which lies `distance` further on, without changing the CRC. */
WITH_FOLDING static __m512i fold(__m512i earlier, __m512i distance, __m512i later)
{
    enum { LOW_WORDS = 0x00, HIGH_WORDS = 0x11, XOR_OF_THREE = 0x96 };
    return _mm512_ternarylogic_epi64(_mm512_clmulepi64_epi128(earlier, distance, LOW_WORDS),
                                     _mm512_clmulepi64_epi128(earlier, distance, HIGH_WORDS), later, XOR_OF_THREE);
}

/* Reduces the bytes to one vector that has the same CRC. */
WITH_FOLDING static uint32_t crc32c_folding(uint32_t crc, const void *bytes, size_t length)
{
    if (length < STRIDE)
        return crc32c_interleaved(crc, bytes, length);
    /* For n bytes, x^(8n - 33) in each high word and x^(8n + 31) in each low one. */
    const __m512i one_vector = _mm512_set4_epi64(0x9e4addf8, 0x740eef02, 0x9e4addf8, 0x740eef02);
    const __m512i one_stride = _mm512_set4_epi64(0xb9e02b86, 0xdcb17aa4, 0xb9e02b86, 0xdcb17aa4);

    size_t head = length < WORTH_ALIGNING ? 0 : -(uintptr_t)bytes % VECTOR;
    if (head > 0)
        crc = crc32c_interleaved(crc, bytes, head);
    const __m512i_u *at = (const void *)((const char *)bytes + head);
    __m512i a = at[0] ^ _mm512_maskz_set1_epi32(1, (int)~crc), b = at[1], c = at[2], d = at[3];
    for (at += 4, length -= head + STRIDE; length >= STRIDE; at += 4, length -= STRIDE) {
        a = fold(a, one_stride, at[0]);
        b = fold(b, one_stride, at[1]);
        c = fold(c, one_stride, at[2]);
        d = fold(d, one_stride, at[3]);
    }
    uint64_t folded[VECTOR / 8], state = 0;
    _mm512_storeu_si512(folded, fold(fold(fold(a, one_vector, b), one_vector, c), one_vector, d));
    /* Clears the upper parts of the vector registers, which would otherwise slow down the job's own SSE code. */
    _mm256_zeroupper();
#pragma GCC unroll 8
    for (size_t i = 0; i < VECTOR / 8; i++)
        state = crc_word(state, folded[i]);
    return length > 0 ? crc32c_interleaved(~(uint32_t)state, at, length) : ~(uint32_t)state;
}
#endif

static bool always(void)
{
    return true;
}

/* The fastest first. */
static const struct variant {
    bool (*can_run)(void);
    crc_function *function;
} VARIANTS[] = {
#ifdef WITH_FOLDING
    {has_folding, crc32c_folding},
#endif
#ifdef WITH_CRC
    {has_crc, crc32c_interleaved},
#endif
    {always, crc32c_portable},
};

static crc_function *choose(void)
{
    const struct variant *variant = VARIANTS;
    while (!variant->can_run())
        variant++;
    return variant->function;
}

uint32_t crc32c(uint32_t crc, const void *bytes, size_t length)
{
    static _Atomic(crc_function *) chosen;
    /* Copied to a local first: in a direct call, GCC would load the pointer without atomicity. */
    crc_function *function = chosen;
    if (!function)
        chosen = function = choose();
    return function(crc, bytes, length);
}
