/* The set bits in each 64-bit lane. A routine that counts is marked COUNTS_BITS, and is chosen by
 * CPU_SELECT_COUNTING, because not every CPU with AVX-512 has the instruction. */
#ifndef KDELB_LIB_BIT_COUNT_H
#define KDELB_LIB_BIT_COUNT_H

#include "lib/vector/vector.h"

#if defined(VECTOR_AVX512)
#define COUNTS_BITS __attribute__((target("avx512vpopcntdq")))
#else
#define COUNTS_BITS
#endif

COUNTS_BITS SPECIALISED vec_bits vec_count_bits(vec_bits words)
{
#if defined(VECTOR_AVX512)
    return (vec_bits)_mm512_popcnt_epi64((__m512i)words);
#elif defined(VECTOR_AVX2)
    const __m256i in_nibble =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const uint64_t low_nibbles = 0x0F0F0F0F0F0F0F0F;
    const __m256i in_byte = _mm256_shuffle_epi8(in_nibble, (__m256i)(words & low_nibbles)) +
                            _mm256_shuffle_epi8(in_nibble, (__m256i)(words >> 4 & low_nibbles));
    return (vec_bits)_mm256_sad_epu8(in_byte, (__m256i){0});
#elif defined(VECTOR_NEON)
    return (vec_bits)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vcntq_u8((uint8x16_t)words))));
#else
    /* Sums over 2, 4 and 8 bits, and then over the bytes. */
    words -= words >> 1 & 0x5555555555555555;
    words = (words & 0x3333333333333333) + (words >> 2 & 0x3333333333333333);
    words = (words + (words >> 4)) & 0x0F0F0F0F0F0F0F0F;
    words += words >> 8;
    words += words >> 16;
    return (words + (words >> 32)) & 0x7F;
#endif
}

/* Counts are below 2^31, so comparing the halves of each lane will do. */
SPECIALISED vec_bits vec_least_count(vec_bits a, vec_bits b)
{
#if defined(VECTOR_AVX512)
    return (vec_bits)_mm512_min_epi32((__m512i)a, (__m512i)b);
#elif defined(VECTOR_AVX2)
    return (vec_bits)_mm256_min_epi32((__m256i)a, (__m256i)b);
#else
    typedef int32_t halves __attribute__((vector_size(VECTOR_BYTES)));
    return (vec_bits)vec_select((halves)a < (halves)b, (vec)a, (vec)b);
#endif
}

SPECIALISED uint32_t least_count_of(vec_bits counts)
{
#if defined(VECTOR_AVX512)
    return (uint32_t)_mm512_reduce_min_epi64((__m512i)counts);
#else
    uint64_t least = counts[0];
    UNROLL
    for (size_t lane = 1; lane < LANES; lane++) {
        least = counts[lane] < least ? counts[lane] : least;
    }
    return (uint32_t)least;
#endif
}

#endif
