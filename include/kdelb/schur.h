/* Schur polynomials, semistandard tableaux and Kostka numbers.
 *
 * F64 results are within 1e-12 relative, F32 and MPFR results within one ulp, and MPQ results are
 * exact. A zero is exact. A nonzero value outside the normal range of the output's type is
 * KDELB_ERROR_RANGE.
 *
 * Limits, past which a call gets KDELB_ERROR_LIMIT with the size of what it asked for: a shape has
 * at most 2^20 parts and 2^62 cells; an exact number has at most 2^24 bits; and one value may take
 * an estimated 300 seconds of one core. The estimate reads no clock. */
#ifndef KDELB_SCHUR_H
#define KDELB_SCHUR_H

#include <kdelb/array.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A named method runs or fails; only AUTO chooses. */
typedef int32_t kdelb_schur_method;
enum {
    KDELB_SCHUR_AUTO = 0,
    KDELB_SCHUR_TABLEAUX = 1,   /* Littlewood's sum over semistandard tableaux, at most 1e10 */
    KDELB_SCHUR_BIALTERNANT = 2 /* Cauchy's ratio of determinants, or its limit at repeats */
};

typedef struct kdelb_schur kdelb_schur;
typedef struct kdelb_tableaux kdelb_tableaux;

/* The polynomial of a shape, in any number of variables. Input `parts` holds `count` numbers that
 * are not negative, in descending or ascending order; zeros are ignored. It may be null if `count`
 * is zero, which is the empty shape. The caller frees `*out` with kdelb_schur_free. */
kdelb_status kdelb_schur_new(const kdelb_context *context, const int64_t *parts, size_t count,
                             kdelb_schur **out);
void kdelb_schur_free(kdelb_schur *schur);

/* The value at each row of input `x` (n x m, finite, m <= 2^21), into output vector `out` of n.
 * Every method gives the same value. The empty shape gives 1, and more parts than variables give 0.
 * A value that cancels past 2^16 bits and is too long to form exactly is KDELB_ERROR_ACCURACY. */
kdelb_status kdelb_schur_eval(const kdelb_schur *schur, kdelb_schur_method method, kdelb_array x,
                              kdelb_array out);

/* The natural logarithm of the same, to the same relative accuracy, however far the value is
 * outside the output's range. A zero gives minus infinity, and a negative value is
 * KDELB_ERROR_ARGUMENT. MPQ can hold only the logarithm of 1. */
kdelb_status kdelb_schur_log(const kdelb_schur *schur, kdelb_array x, kdelb_array out);

/* The number of semistandard tableaux with entries 1..variables, by Weyl's formula, into output
 * `out` (1 x 1, of any type; a count that I64 or U8 cannot hold is KDELB_ERROR_RANGE).
 * `variables` is at most 2^62, and the formula, which has no more factors than the shape has
 * cells or than parts times variables, at most 2^24 factors. */
kdelb_status kdelb_schur_dimension(const kdelb_schur *schur, size_t variables, kdelb_array out);

/* The value at (1, q, ..., q^(variables - 1)) for each element of input vector `q`, into output
 * vector `out` of as many. Any finite q serves, 0, 1 and -1 included. The limits are those of
 * kdelb_schur_dimension. */
kdelb_status kdelb_schur_principal(const kdelb_schur *schur, size_t variables, kdelb_array q,
                                   kdelb_array out);

/* The number of semistandard tableaux in which i + 1 appears content[i] times, into output `out`
 * (1 x 1, of any type, as for the dimension). Input `content` holds `count` <= 2^24 numbers that
 * are not negative, in any order; it may be null if `count` is zero. The count may pass through at
 * most 2^25 smaller shapes at a time, or fewer where the parts together need more than 64 bits. */
kdelb_status kdelb_schur_kostka(const kdelb_schur *schur, const int64_t *content, size_t count,
                                kdelb_array out);

/* An iterator over the semistandard tableaux with entries 1..variables: rows rise weakly and
 * columns strictly. It makes one at a time, so their number has no limit; kdelb_schur_dimension
 * gives it. The shape has at most 2^24 cells, and `variables` is below 2^31. The caller frees
 * `*out` with kdelb_tableaux_free. */
kdelb_status kdelb_tableaux_new(const kdelb_schur *schur, size_t variables, kdelb_tableaux **out);
void kdelb_tableaux_free(kdelb_tableaux *tableaux);

/* The next tableau in lexicographic order: its entries row by row, longest row first. They belong
 * to the iterator, and last until its next call. Null after the last, and for a null iterator. */
const int32_t *kdelb_tableaux_next(kdelb_tableaux *tableaux);

#ifdef __cplusplus
}
#endif
#endif
