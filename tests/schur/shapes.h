/* What the Schur tests share: shapes, reference rows, and comparison with exact values. */
#ifndef KDELB_TESTS_SHAPES_H
#define KDELB_TESTS_SHAPES_H

#include <float.h>
#include <stdio.h>

#include <kdelb/schur.h>

#include "tests/support/support.h"

enum {
    MOST_ENTRIES = 128
};

typedef struct list {
    size_t count;
    int64_t at[MOST_ENTRIES];
} list;

#define LIST(...) ((list){COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

static const kdelb_schur_method EVERY_METHOD[] = {KDELB_SCHUR_AUTO, KDELB_SCHUR_TABLEAUX,
                                                  KDELB_SCHUR_BIALTERNANT};

/* The handle lasts until the next call. */
static inline const kdelb_schur *schur_in(const kdelb_context *context, list parts)
{
    static kdelb_schur *latest;
    kdelb_schur_free(latest);
    assert_ok(kdelb_schur_new(context, parts.at, parts.count, &latest));
    return latest;
}

static inline const kdelb_schur *schur_of(list parts)
{
    return schur_in(NULL, parts);
}

static inline size_t below(size_t bound, uint64_t *seed)
{
    return (size_t)(uniform(seed) * (double)bound);
}

static inline int64_t total_of(list values)
{
    int64_t total = 0;
    for (size_t i = 0; i < values.count; i++) {
        total += values.at[i];
    }
    return total;
}

/* Descending, with from 1 to `most_parts` parts that differ by at most `most_gap`. */
static inline list random_shape(size_t most_parts, size_t most_gap, uint64_t *seed)
{
    list parts = {.count = 1 + below(most_parts, seed)};
    int64_t part = 1;
    for (size_t i = parts.count; i-- > 0;) {
        part += (int64_t)below(most_gap + 1, seed);
        parts.at[i] = part;
    }
    return parts;
}

static inline list staircase(size_t steps)
{
    list parts = {.count = steps};
    for (size_t i = 0; i < steps; i++) {
        parts.at[i] = (int64_t)(steps - i);
    }
    return parts;
}

static inline mpq_ptr ratio_at(kdelb_array array, size_t index)
{
    return (mpq_ptr)array.data + index;
}

static inline kdelb_array scratch_ratios(size_t rows, size_t cols)
{
    return scratch_array(KDELB_MPQ, rows, cols, 0);
}

/* Small fractions of either sign, among which repeats, opposites and zeros are common. */
static inline kdelb_array random_ratios(size_t rows, size_t cols, uint64_t *seed)
{
    const kdelb_array x = scratch_ratios(rows, cols);
    for (size_t i = 0; i < rows * cols; i++) {
        mpq_set_si(ratio_at(x, i), (long)below(11, seed) - 4, 1 + below(3, seed));
        mpq_canonicalize(ratio_at(x, i));
    }
    return x;
}

static inline kdelb_array converted(kdelb_array from, kdelb_type type, size_t bits)
{
    const kdelb_array to = scratch_array(type, from.rows, from.cols, bits);
    assert_ok(kdelb_array_copy(from, to));
    return to;
}

static inline kdelb_array evaluated(const kdelb_schur *schur, kdelb_schur_method method,
                                    kdelb_array x, kdelb_type type, size_t bits)
{
    const kdelb_array out = scratch_array(type, x.rows, 1, bits);
    assert_ok(kdelb_schur_eval(schur, method, x, out));
    return out;
}

static inline kdelb_array exact_values(const kdelb_schur *schur, kdelb_array x)
{
    return evaluated(schur, KDELB_SCHUR_AUTO, x, KDELB_MPQ, 0);
}

/* Each element is within this share of the same element of `expected`. */
#define assert_within(values, expected, share) check_within(values, expected, share, __LINE__)
/* The same, to the accuracy that the values' type is promised. */
#define assert_promised(values, expected) check_promised(values, expected, __LINE__)

static inline void check_within(kdelb_array values, kdelb_array expected, double share, int line)
{
    enum {
        BITS = 1024
    };
    assert_int_equal(values.rows, expected.rows);
    const kdelb_array got = converted(values, KDELB_MPFR, BITS);
    const kdelb_array wanted = converted(expected, KDELB_MPFR, BITS);
    for (size_t i = 0; i < values.rows; i++) {
        mpfr_ptr error = (mpfr_ptr)got.data + i;
        mpfr_srcptr truth = (mpfr_ptr)wanted.data + i;
        if (mpfr_equal_p(error, truth)) {
            continue;
        }
        mpfr_div(error, error, truth, MPFR_RNDN);
        mpfr_sub_ui(error, error, 1, MPFR_RNDN);
        if (!(fabs(mpfr_get_d(error, MPFR_RNDA)) <= share)) {
            fail_msg("line %d: row %zu of type %d is off by %g of %g", line, i, (int)values.type,
                     mpfr_get_d(error, MPFR_RNDN), mpfr_get_d(truth, MPFR_RNDN));
        }
    }
}

static inline void check_promised(kdelb_array values, kdelb_array expected, int line)
{
    if (values.type != KDELB_MPQ) {
        const double ulp = ldexp(1, -(int)kdelb_array_bits(values));
        check_within(values, expected, values.type == KDELB_F64 ? 1e-12 : 2 * ulp, line);
        return;
    }
    for (size_t i = 0; i < values.rows; i++) {
        if (!mpq_equal(ratio_at(values, i), ratio_at(expected, i))) {
            fail_msg("line %d: row %zu is %g, not exactly %g", line, i,
                     mpq_get_d(ratio_at(values, i)), mpq_get_d(ratio_at(expected, i)));
        }
    }
}

/* A file of tests/data, as words, past its line of headings. */
typedef struct words {
    char *rest;
} words;

static inline words words_of(const char *path)
{
    enum {
        CAPACITY = 1 << 14
    };
    char *text = (char *)scratch(CAPACITY / sizeof(double));
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    const size_t length = fread(text, 1, CAPACITY - 1, file);
    assert_true(feof(file));
    assert_int_equal(fclose(file), 0);
    text[length] = '\0';
    return (words){strchr(text, '\n')};
}

static inline bool has_words(const words *file)
{
    return file->rest[strspn(file->rest, " \n")] != '\0';
}

static inline const char *next_word(words *file)
{
    return strtok_r(NULL, " \n", &file->rest);
}

static inline size_t next_size(words *file)
{
    return strtoul(next_word(file), NULL, 10);
}

static inline list next_list(words *file)
{
    list values = {.count = next_size(file)};
    for (size_t i = 0; i < values.count; i++) {
        values.at[i] = (int64_t)next_size(file);
    }
    return values;
}

static inline kdelb_array next_ratios(words *file, size_t count)
{
    const kdelb_array values = scratch_ratios(1, count);
    for (size_t i = 0; i < count; i++) {
        assert_ok(kdelb_array_parse(values, 0, i, next_word(file)));
    }
    return values;
}

#endif
