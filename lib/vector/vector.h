/* The vector layer: all that differs between instruction sets and precisions.
 *
 * The build defines VECTOR_PATH, one VECTOR_<instruction set>, and VECTOR_SINGLE for float.
 * Arithmetic and comparison use the compiler's vector operators. */
#ifndef KDELB_LIB_VECTOR_H
#define KDELB_LIB_VECTOR_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "lib/vector/cpu.h"

#define VECTOR_JOIN_(left, right) left##_##right
#define VECTOR_JOIN(left, right) VECTOR_JOIN_(left, right)
#define VECTOR_NAME(name) VECTOR_JOIN(name, VECTOR_PATH)

#if defined(VECTOR_SINGLE)
typedef float real;
typedef uint32_t real_bits;
#define BY_PRECISION(single, twice) single
#else
typedef double real;
typedef uint64_t real_bits;
#define BY_PRECISION(single, twice) twice
#endif
#define PRECISION_NAME(name) VECTOR_NAME(BY_PRECISION(name##_float, name##_double))
#define FRACTION_BITS BY_PRECISION(23, 52)

/* A strip is as many vectors as keep the arithmetic units busy without spilling registers. */
#if defined(VECTOR_AVX512)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define STRIP_VECTORS 4
#define X86(name) BY_PRECISION(_mm512_##name##_ps, _mm512_##name##_pd)
#elif defined(VECTOR_AVX2)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define STRIP_VECTORS 2
#define X86(name) BY_PRECISION(_mm256_##name##_ps, _mm256_##name##_pd)
#elif defined(VECTOR_NEON)
#include <arm_neon.h>
#define VECTOR_BYTES 16
#define STRIP_VECTORS 4
#define NEON(name) BY_PRECISION(name##q_f32, name##q_f64)
#else
#define VECTOR_BYTES 16
#define STRIP_VECTORS 2
#endif

typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef real_bits vec_bits __attribute__((vector_size(VECTOR_BYTES)));

enum {
    LANES = VECTOR_BYTES / sizeof(real),
    STRIP = STRIP_VECTORS * LANES
};

/* clang-format off */
#define FOR_STRIP(v) UNROLL for (size_t(v) = 0; (v) < STRIP_VECTORS; (v)++)
/* clang-format on */

SPECIALISED vec vec_all(real value)
{
    return value - (vec){0};
}

SPECIALISED vec vec_load(const real *from)
{
    vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

SPECIALISED void vec_store(real *to, vec value)
{
    typedef real unaligned __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real))));
    *(unaligned *)to = value;
}

/* Lanes of `yes` where `mask`, the result of a comparison, is set, and of `no` elsewhere. */
#define vec_select(mask, yes, no) vec_blend((vec_bits)(mask), yes, no)
SPECIALISED vec vec_blend(vec_bits mask, vec yes, vec no)
{
    return (vec)((mask & (vec_bits)yes) | (~mask & (vec_bits)no));
}

/* Whether any lane of `mask`, the result of a comparison, is set. */
#define vec_any(mask) vec_any_bits((vec_bits)(mask))
SPECIALISED bool vec_any_bits(vec_bits mask)
{
#if defined(VECTOR_AVX512)
    return _mm512_movepi32_mask((__m512i)mask) != 0;
#elif defined(VECTOR_AVX2)
    return _mm256_movemask_epi8((__m256i)mask) != 0;
#else
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    return (halves[0] | halves[1]) != 0;
#endif
}

SPECIALISED vec vec_abs(vec value)
{
    return (vec)((vec_bits)value << 1 >> 1);
}

/* a b + c, fused where the instruction set can. Error bounds allow for both roundings. */
SPECIALISED vec vec_fma(vec a, vec b, vec c)
{
#if defined(X86)
    return X86(fmadd)(a, b, c);
#elif defined(NEON)
    return NEON(vfma)(c, a, b);
#else
    return a * b + c;
#endif
}

/* Exactly a b - product, where `product` is the rounded a b. */
SPECIALISED vec vec_product_error(vec a, vec b, vec product)
{
#if defined(X86) || defined(NEON)
    return vec_fma(a, b, -product);
#else
    for (size_t lane = 0; lane < LANES; lane++) {
        a[lane] = BY_PRECISION(fmaf, fma)(a[lane], b[lane], -product[lane]);
    }
    return a;
#endif
}

/* Exactly a + b - sum, where `sum` is the rounded a + b. */
SPECIALISED vec vec_sum_error(vec a, vec b, vec sum)
{
    const vec from_b = sum - a;
    return (a - (sum - from_b)) + (b - from_b);
}

SPECIALISED vec vec_min(vec a, vec b)
{
#if defined(X86)
    return X86(min)(a, b);
#elif defined(NEON)
    return NEON(vmin)(a, b);
#else
    return vec_select(a < b, a, b);
#endif
}

SPECIALISED vec vec_max(vec a, vec b)
{
#if defined(X86)
    return X86(max)(a, b);
#elif defined(NEON)
    return NEON(vmax)(a, b);
#else
    return vec_select(a > b, a, b);
#endif
}

SPECIALISED vec vec_sqrt(vec value)
{
#if defined(X86)
    return X86(sqrt)(value);
#elif defined(NEON)
    return NEON(vsqrt)(value);
#else
    for (size_t lane = 0; lane < LANES; lane++) {
        value[lane] = BY_PRECISION(sqrtf, sqrt)(value[lane]);
    }
    return value;
#endif
}

/* Adding this leaves the nearest integer in the low bits of the sum. */
#define ROUNDER BY_PRECISION(0x1.8p23F, 0x1.8p52)

#if defined(VECTOR_AVX512)
#define LOOKUP_BITS 4
/* Entries of a table of 16, by the low bits of `index`. */
SPECIALISED vec vec_lookup(const vec table[], vec_bits index)
{
    return BY_PRECISION(_mm512_permutexvar_ps((__m512i)index, table[0]),
                        _mm512_permutex2var_pd(table[0], (__m512i)index, table[1]));
}
#else
#define LOOKUP_BITS 0
#endif

/* The sum of the lanes, added pairwise. */
SPECIALISED real vec_sum(vec value)
{
#if defined(VECTOR_AVX512)
    return X86(reduce_add)(value);
#else
    real lanes[LANES];
    vec_store(lanes, value);
    UNROLL
    for (size_t half = LANES / 2; half > 0; half /= 2) {
        UNROLL
        for (size_t lane = 0; lane < half; lane++) {
            lanes[lane] += lanes[lane + half];
        }
    }
    return lanes[0];
#endif
}

SPECIALISED real vec_least(vec value)
{
    real least = value[0];
    UNROLL
    for (size_t lane = 1; lane < LANES; lane++) {
        least = value[lane] < least ? value[lane] : least;
    }
    return least;
}

#endif
