/* The tableau iterator, dimensions and Kostka numbers. */
#include "tests/schur/shapes.h"

static int64_t dimension_of(const kdelb_schur *schur, size_t variables)
{
    int64_t count = -1;
    assert_ok(kdelb_schur_dimension(schur, variables, kdelb_view(KDELB_I64, &count, 1, 1)));
    return count;
}

static kdelb_array kostka_of(const kdelb_schur *schur, list content)
{
    const kdelb_array count = scratch_ratios(1, 1);
    assert_ok(kdelb_schur_kostka(schur, content.at, content.count, count));
    return count;
}

static bool is_semistandard(list parts, int32_t variables, const int32_t *entries)
{
    bool is_legal = true;
    for (size_t row = 0; row < parts.count; row++) {
        for (int64_t col = 0; col < parts.at[row]; col++, entries++) {
            is_legal &= *entries >= 1 && *entries <= variables &&
                        (col == 0 || entries[-1] <= *entries) &&
                        (row == 0 || entries[-parts.at[row - 1]] < *entries);
        }
    }
    return is_legal;
}

/* Copies a tableau over the one before, and returns whether it came later in lexicographic order.
 */
static bool succeeds(int32_t *previous, const int32_t *entries, size_t cells)
{
    size_t same = 0;
    while (same < cells && previous[same] == entries[same]) {
        same++;
    }
    const bool is_later = cells == 0 || (same < cells && previous[same] < entries[same]);
    memcpy(previous, entries, cells * sizeof *entries);
    return is_later;
}

/* Checks that the tableaux are legal and distinct, and counts them. `tally`, unless null, counts
 * each content, as a number in base cells + 1. */
static int64_t enumerate(list parts, size_t variables, double *tally)
{
    const size_t cells = (size_t)total_of(parts);
    kdelb_tableaux *tableaux = NULL;
    assert_ok(kdelb_tableaux_new(schur_of(parts), variables, &tableaux));
    schur_of((list){0}); /* the iterator outlives its shape */
    int32_t previous[MOST_ENTRIES] = {0};
    int64_t count = 0;
    for (const int32_t *entries; (entries = kdelb_tableaux_next(tableaux)); count++) {
        assert_true(is_semistandard(parts, (int32_t)variables, entries));
        assert_true(succeeds(previous, entries, cells));
        double code = 0;
        for (size_t i = 0; tally && i < cells; i++) {
            code += entries[i] > 1 ? pow((double)cells + 1, entries[i] - 2) : 0;
        }
        if (tally) {
            tally[(size_t)code]++;
        }
    }
    assert_null(kdelb_tableaux_next(tableaux));
    kdelb_tableaux_free(tableaux);
    return count;
}

TEST(reference_dimensions)
{
    words file = words_of(TEST_DATA "/tableau_counts.txt");
    size_t rows = 0;
    for (; has_words(&file); rows++) {
        const list parts = next_list(&file);
        const size_t variables = next_size(&file);
        const kdelb_array expected = next_ratios(&file, 1);
        const kdelb_type types[] = {KDELB_MPQ, KDELB_F64, KDELB_MPFR};
        for (size_t i = 0; i < COUNT_OF(types); i++) {
            const kdelb_array count = scratch_array(types[i], 1, 1, 80);
            assert_ok(kdelb_schur_dimension(schur_of(parts), variables, count));
            assert_promised(count, expected);
        }
        if (mpq_cmp_ui(ratio_at(expected, 0), 1000000, 1) < 0) {
            assert_near((double)enumerate(parts, variables, NULL), mpq_get_d(ratio_at(expected, 0)),
                        0);
        }
    }
    assert_int_equal(rows, 18);
}

TEST(reference_kostka_numbers)
{
    words file = words_of(TEST_DATA "/kostka_numbers.txt");
    size_t rows = 0;
    for (; has_words(&file); rows++) {
        const kdelb_schur *schur = schur_of(next_list(&file));
        const kdelb_array count = kostka_of(schur, next_list(&file));
        assert_promised(count, next_ratios(&file, 1));
    }
    assert_int_equal(rows, 17);
}

TEST(the_tableaux_have_the_contents_that_kostka_numbers_count)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 40; trial++) {
        const list parts = random_shape(4, 2, &seed);
        const size_t variables = 1 + below(5, &seed);
        const size_t base = (size_t)total_of(parts) + 1;
        const size_t codes = (size_t)pow((double)base, (double)variables - 1);
        double *tally = memset(scratch(codes), 0, codes * sizeof(double));
        const int64_t count = enumerate(parts, variables, tally);
        const kdelb_schur *schur = schur_of(parts);
        assert_int_equal(count, dimension_of(schur, variables));
        for (size_t code = 0; code < codes; code++) {
            int64_t content[5] = {total_of(parts)};
            for (size_t k = 1, rest = code; k < variables; k++, rest /= base) {
                content[k] = (int64_t)(rest % base);
                content[0] -= content[k];
            }
            double kostka = 0;
            if (content[0] >= 0) {
                assert_ok(kdelb_schur_kostka(schur, content, variables, kdelb_f64(&kostka, 1, 1)));
            }
            assert_near(kostka, tally[code], 0);
        }
        free_scratch(NULL);
    }
}

static list repeated(int64_t value, size_t count)
{
    list values = {.count = count};
    for (size_t i = 0; i < count; i++) {
        values.at[i] = value;
    }
    return values;
}

/* (n, n) with content 2^n gives the Riordan number R_n, and (2^n) with 2, 1, 1, ... the Catalan
 * number C_(n-1). The first outgrows one limb, and the second one word of key. */
TEST(long_counts_follow_their_recurrences)
{
    const kdelb_array riordan = scratch_ratios(MOST_ENTRIES + 1, 1);
    mpq_set_ui(ratio_at(riordan, 0), 1, 1);
    for (size_t n = 2; n <= MOST_ENTRIES; n++) {
        mpz_ptr next = mpq_numref(ratio_at(riordan, n));
        mpz_mul_ui(next, mpq_numref(ratio_at(riordan, n - 1)), 2 * (n - 1));
        mpz_addmul_ui(next, mpq_numref(ratio_at(riordan, n - 2)), 3 * (n - 1));
        mpz_divexact_ui(next, next, n + 1);
    }
    assert_promised(kostka_of(schur_of(LIST(128, 128)), repeated(2, 128)),
                    kdelb_view(KDELB_MPQ, ratio_at(riordan, 128), 1, 1));

    list content = repeated(1, 119);
    content.at[50] = 2;
    const kdelb_array catalan = scratch_ratios(1, 1);
    mpz_bin_uiui(mpq_numref(ratio_at(catalan, 0)), 118, 59);
    mpz_divexact_ui(mpq_numref(ratio_at(catalan, 0)), mpq_numref(ratio_at(catalan, 0)), 60);
    assert_promised(kostka_of(schur_of(repeated(2, 60)), content), catalan);
}

/* h_a h_b ... is the sum of K s over all shapes, so for two rows K(n - k, k) is the difference of
 * two coefficients of prod (1 + t + ... + t^a). */
TEST(long_strips_are_counted)
{
    const kdelb_array count = kostka_of(schur_of(LIST(200000, 100000)), repeated(100000, 3));
    assert_int_equal(mpq_cmp_ui(ratio_at(count, 0), 100001, 1), 0);
    const int64_t billion = 1000000000;
    const kdelb_array few =
        kostka_of(schur_of(LIST(billion + 1, billion + 1)), LIST(1, billion, 1, billion));
    assert_int_equal(mpq_cmp_ui(ratio_at(few, 0), 2, 1), 0);
    const kdelb_array none = kostka_of(schur_of(LIST(3, 1)), LIST(INT64_MAX, INT64_MAX, 6));
    assert_int_equal(mpq_sgn(ratio_at(none, 0)), 0);
}

TEST(dimensions_take_any_size)
{
    const kdelb_array count = scratch_ratios(1, 1);
    const kdelb_array expected = scratch_ratios(1, 1);
    mpz_ptr whole = mpq_numref(ratio_at(expected, 0));
    assert_ok(kdelb_schur_dimension(schur_of(staircase(128)), 129, count));
    mpz_setbit(whole, 128 * 129 / 2);
    assert_promised(count, expected);
    assert_ok(kdelb_schur_dimension(schur_of(LIST(1000000000000)), 50, count));
    mpz_bin_uiui(whole, 1000000000049, 49);
    assert_promised(count, expected);
    assert_ok(kdelb_schur_dimension(schur_of(repeated(1, 100)), (size_t)1 << 62, count));
    mpz_bin_uiui(whole, (size_t)1 << 62, 100);
    assert_promised(count, expected);
}

TEST(an_iterator_may_be_too_long_to_finish)
{
    kdelb_tableaux *tableaux = NULL;
    assert_ok(kdelb_tableaux_new(schur_of(LIST(2, 1)), INT32_MAX, &tableaux));
    for (int32_t last = 2; last < 1000; last++) {
        assert_memory_equal(kdelb_tableaux_next(tableaux), ((int32_t[]){1, 1, last}),
                            3 * sizeof last);
    }
    kdelb_tableaux_free(tableaux);
}

RUN_TESTS(CASE(reference_dimensions), CASE(reference_kostka_numbers),
          CASE(the_tableaux_have_the_contents_that_kostka_numbers_count),
          CASE(long_counts_follow_their_recurrences), CASE(long_strips_are_counted),
          CASE(dimensions_take_any_size), CASE(an_iterator_may_be_too_long_to_finish))
