/*
 * The processor instructions that crc32c.c uses, and tests for whether this processor has them. WITH_CRC and
 * WITH_FOLDING mark the functions that use them, and are defined only where those can be compiled.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>

#define WITH_CRC __attribute__((target("sse4.2,pclmul")))

WITH_CRC static inline uint64_t crc_word(uint64_t state, uint64_t word)
{
    return _mm_crc32_u64(state, word);
}

WITH_CRC static inline uint32_t crc_byte(uint32_t state, uint8_t byte)
{
    return _mm_crc32_u8(state, byte);
}

WITH_CRC static inline uint64_t carryless_product(uint64_t state, uint32_t factor)
{
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi32_si128((int)state), _mm_cvtsi32_si128((int)factor), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

static inline bool has_features(unsigned wanted)
{
    unsigned a, b, features, d;
    __cpuid(1, a, b, features, d);
    return (features & wanted) == wanted;
}

static inline bool has_crc(void)
{
    return has_features(bit_SSE4_2 | bit_PCLMUL);
}

#if __GNUC__ >= 8 || __clang_major__ >= 9
#define WITH_FOLDING __attribute__((target("sse4.2,pclmul,avx512f,vpclmulqdq")))

static inline bool has_folding(void)
{
    enum { AVX512_REGISTERS = 0xe6 }; /* the bits of XCR0 by which the kernel enables them */
    unsigned a, b, c, d;
    if (!has_features(bit_SSE4_2 | bit_PCLMUL | bit_OSXSAVE))
        return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if ((a & AVX512_REGISTERS) != AVX512_REGISTERS)
        return false;
    __cpuid_count(7, 0, a, b, c, d);
    return b & bit_AVX512F && c & bit_VPCLMULQDQ;
}
#endif

#elif defined(__aarch64__)
#include <sys/auxv.h>

/* Written in assembly, because compilers disagree on how a single function enables an extension. */
#define WITH_CRC

static inline uint64_t crc_word(uint64_t state, uint64_t word)
{
    __asm__(".arch_extension crc\n crc32cx %w0, %w0, %x1" : "+r"(state) : "r"(word));
    return state;
}

static inline uint32_t crc_byte(uint32_t state, uint8_t byte)
{
    __asm__(".arch_extension crc\n crc32cb %w0, %w0, %w1" : "+r"(state) : "r"(byte));
    return state;
}

static inline uint64_t carryless_product(uint64_t state, uint64_t factor)
{
    __asm__(".arch_extension crypto\n pmull %0.1q, %0.1d, %1.1d" : "+w"(state) : "w"(factor));
    return state;
}

static inline bool has_crc(void)
{
    enum { CRC32_AND_PMULL = 1 << 7 | 1 << 4 }; /* HWCAP_CRC32 and HWCAP_PMULL, which older headers lack */
    return (getauxval(AT_HWCAP) & CRC32_AND_PMULL) == CRC32_AND_PMULL;
}
#endif
