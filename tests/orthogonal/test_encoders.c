#include "tests/support/support.h"

static kdelb_array every_vector(size_t bits)
{
    const kdelb_array vectors = scratch_array(KDELB_U8, (size_t)1 << bits, bits, 0);
    for (size_t at = 0; at < vectors.rows * bits; at++) {
        ((uint8_t *)vectors.data)[at] = at / bits >> at % bits & 1;
    }
    return vectors;
}

static kdelb_array integers(size_t rows, size_t cols)
{
    return scratch_array(KDELB_I64, rows, cols, 0);
}

static int64_t dot(kdelb_array x, size_t i, kdelb_array y, size_t j)
{
    int64_t total = 0;
    for (size_t a = 0; a < x.cols; a++) {
        total += ((int64_t *)x.data)[i * x.cols + a] * ((int64_t *)y.data)[j * x.cols + a];
    }
    return total;
}

static void check_all_pairs(size_t bits, size_t length, const size_t *groups, size_t levels)
{
    const size_t count = (size_t)1 << bits;
    const kdelb_array codes = scratch_array(KDELB_MPQ, count, length, 0);
    const kdelb_array products = scratch_array(KDELB_MPQ, 1, count, 0);
    const kdelb_array answers = scratch_array(KDELB_U8, 1, count, 0);
    kdelb_ov *ov = NULL;
    assert_ok(kdelb_ov_new(NULL, bits, length, groups, levels, &ov));
    assert_ok(kdelb_ov_encode(ov, every_vector(bits), codes));
    const kdelb_array narrow = integers(count, length);
    const bool has_narrow = kdelb_ov_encode(ov, every_vector(bits), narrow) == KDELB_OK;
    assert_true(has_narrow || levels > 0);
    mpq_ptr code = codes.data;
    for (size_t at = 0; has_narrow && at < count * length; at++) {
        assert_int_equal(mpq_cmp_si(code + at, ((int64_t *)narrow.data)[at], 1), 0);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++) {
            mpz_ptr product = mpq_numref((mpq_ptr)products.data + j);
            mpz_set_ui(product, 0);
            for (size_t a = 0; a < length; a++) {
                mpz_addmul(product, mpq_numref(code + i * length + a),
                           mpq_numref(code + j * length + a));
            }
        }
        assert_ok(kdelb_ov_accepts(ov, products, answers));
        for (size_t j = 0; j < count; j++) {
            if (((uint8_t *)answers.data)[j] != ((i & j) == 0)) {
                fail_msg("%zu bits in %zu, %zu levels: vectors %zu and %zu", bits, length, levels,
                         i, j);
            }
        }
    }
    kdelb_ov_free(ov);
}

TEST(orthogonality_is_preserved_on_all_pairs)
{
    for (size_t bits = 1; bits <= 7; bits++) {
        for (size_t length = 1; length <= bits; length++) {
            check_all_pairs(bits, length, NULL, 0);
            check_all_pairs(bits, length, (size_t[]){2, (bits + length) / (2 * length) + 1}, 2);
        }
    }
    check_all_pairs(8, 1, (size_t[]){2, 2, 2}, 3);
    check_all_pairs(9, 1, (size_t[]){3, 3}, 2);
    check_all_pairs(9, 2, NULL, 0);
}

TEST(some_instance_is_orthogonal_exactly_when_the_vectors_are)
{
    kdelb_ov *ov = NULL;
    int64_t count = 0;
    const kdelb_array number = kdelb_view(KDELB_I64, &count, 1, 1);
    assert_ok(kdelb_ov_new(NULL, 8, 2, NULL, 0, &ov));
    assert_ok(kdelb_ov_modulus(ov, number));
    assert_int_equal(count, 3 * 5 * 7 * 11);
    assert_ok(kdelb_ov_instance_count(ov, number));
    assert_int_equal(count, 2307);
    kdelb_ov_free(ov);

    assert_ok(kdelb_ov_new(NULL, 5, 2, NULL, 0, &ov));
    assert_ok(kdelb_ov_instance_count(ov, number));
    const kdelb_array vectors = every_vector(5);
    const kdelb_array left = integers(32, 3);
    const kdelb_array right = integers(32, 3);
    size_t hits[32][32] = {{0}};
    for (uint64_t index = 0; index < (uint64_t)count; index++) {
        assert_ok(kdelb_ov_instance(ov, index, vectors, vectors, left, right));
        for (size_t at = 0; at < 1024; at++) {
            hits[at / 32][at % 32] += dot(left, at / 32, right, at % 32) == 0;
        }
    }
    for (size_t at = 0; at < 1024; at++) {
        assert_int_equal(hits[at / 32][at % 32], (at / 32 & at % 32) == 0);
    }
    assert_refused(kdelb_ov_instance(ov, (uint64_t)count, vectors, vectors, left, right),
                   KDELB_ERROR_ARGUMENT, "there are 207 instances");
    kdelb_ov_free(ov);
}

static kdelb_array random_integers(size_t rows, size_t cols, double most, uint64_t *seed)
{
    const kdelb_array set = integers(rows, cols);
    for (size_t at = 0; at < rows * cols; at++) {
        ((int64_t *)set.data)[at] = lround(most * (2 * uniform(seed) - 1));
    }
    return set;
}

TEST(lifting_turns_products_into_distances)
{
    uint64_t seed = 1;
    size_t outcomes[2] = {0};
    for (size_t trial = 0; trial < 60; trial++) {
        const size_t dim = 1 + trial % 4;
        const kdelb_array x = random_integers(1 + trial % 23, dim, (double)(2 + trial), &seed);
        const kdelb_array y = random_integers(9, dim, (double)(2 + trial), &seed);
        const kdelb_array u = integers(x.rows, dim * dim);
        const kdelb_array v = integers(y.rows, dim * dim);
        assert_ok(kdelb_ov_lift(NULL, x, y, u, v));
        size_t first = SIZE_MAX;
        for (size_t at = x.rows * y.rows; at-- > 0;) {
            const int64_t product = dot(x, at / y.rows, y, at % y.rows);
            assert_int_equal(dot(u, at / y.rows, v, at % y.rows), -product * product);
            first = product == 0 ? at : first;
        }
        /* Scaling keeps the answer, and takes the lifted rows past I64. */
        for (size_t at = 0; trial % 3 == 0 && at < x.rows * dim; at++) {
            ((int64_t *)x.data)[at] *= 1000000000039;
        }
        int32_t found = 0;
        size_t i = 0;
        size_t j = 0;
        assert_ok(kdelb_ov_find(NULL, x, y, &found, &i, &j));
        assert_int_equal(found ? i * y.rows + j : SIZE_MAX, first);
        outcomes[found]++;
    }
    assert_true(outcomes[0] > 10 && outcomes[1] > 10);
}

TEST(bad_encoders)
{
    kdelb_ov *ov = NULL;
    const kdelb_status bad = KDELB_ERROR_ARGUMENT;
    const kdelb_status limit = KDELB_ERROR_LIMIT;
    assert_refused(kdelb_ov_new(NULL, 4, 2, NULL, 0, NULL), bad, "out is null");
    assert_refused(kdelb_ov_new(NULL, 4, 5, NULL, 0, &ov), bad, "length is 5");
    assert_refused(kdelb_ov_new(NULL, 4, 1, NULL, 2, &ov), bad, "groups is null");
    assert_refused(kdelb_ov_new(NULL, 4, 1, (size_t[]){4, 0}, 2, &ov), bad, "groups[1] is zero");
    assert_refused(kdelb_ov_new(NULL, 7, 1, (size_t[]){2, 3}, 2, &ov), bad, "cover 6 bits");
    assert_refused(kdelb_ov_new(NULL, SIZE_MAX, 1, NULL, 0, &ov), limit, "bits is");
    assert_refused(kdelb_ov_new(NULL, 4, 1, (size_t[]){4}, SIZE_MAX, &ov), limit, "levels is");
    assert_refused(kdelb_ov_new(NULL, 4, 1, (size_t[]){SIZE_MAX}, 1, &ov), limit, "primes fit");
    assert_refused(kdelb_ov_new(NULL, 4, 1, (size_t[]){99, 2}, 2, &ov), limit, "needs primes of");
    assert_null(ov);
}

TEST(bad_arrays)
{
    double values[] = {1, 1, 2, 0.5, NAN, 0, 0, 0};
    const kdelb_array ones = kdelb_f64(values, 1, 2);
    const kdelb_array out = integers(1, 1);
    const kdelb_status bad = KDELB_ERROR_ARGUMENT;
    kdelb_ov *ov = NULL;
    assert_refused(kdelb_ov_encode(ov, ones, out), bad, "ov is null");
    assert_refused(kdelb_ov_accepts(ov, ones, out), bad, "ov is null");
    assert_refused(kdelb_ov_modulus(ov, out), bad, "ov is null");
    assert_refused(kdelb_ov_instance_count(ov, out), bad, "ov is null");
    assert_ok(kdelb_ov_new(NULL, 2, 1, (size_t[]){2, 12}, 2, &ov));
    assert_ok(kdelb_ov_encode(ov, kdelb_f64(NULL, 0, 2), kdelb_f64(NULL, 0, 1)));
    assert_refused(kdelb_ov_encode(ov, kdelb_f64(values, 1, 3), out), bad, "must be 1 x 2");
    assert_refused(kdelb_ov_encode(ov, kdelb_f64(values + 1, 1, 2), out), bad, "neither 0 nor 1");
    assert_refused(kdelb_ov_encode(ov, ones, kdelb_f64(values, 1, 1)), bad, "overlaps");
    assert_refused(kdelb_ov_encode(ov, ones, kdelb_f64(values + 7, 1, 1)), KDELB_ERROR_RANGE,
                   "MPQ");
    assert_refused(kdelb_ov_accepts(ov, kdelb_f64(values + 3, 1, 1), out), bad, "not an integer");
    assert_refused(kdelb_ov_accepts(ov, kdelb_f64(values + 4, 1, 1), out), bad, "NaN");
    assert_refused(kdelb_ov_instance_count(ov, out), KDELB_ERROR_UNSUPPORTED, "too many");
    kdelb_ov_free(ov);

    int32_t found = 1;
    const kdelb_array square = integers(1, 4);
    assert_refused(kdelb_ov_lift(NULL, ones, ones, square, square), bad, "right overlaps left");
    assert_refused(kdelb_ov_lift(NULL, ones, ones, square, scratch_array(KDELB_U8, 1, 4, 0)),
                   KDELB_ERROR_RANGE, "negative");
    assert_refused(kdelb_ov_find(NULL, ones, out, &found, NULL, NULL), bad, "dimension 2");
    assert_refused(kdelb_ov_find(NULL, ones, ones, NULL, NULL, NULL), bad, "found is null");
    assert_refused(kdelb_ov_find(NULL, integers(1, 1025), integers(1, 1025), &found, NULL, NULL),
                   KDELB_ERROR_LIMIT, "1024");
    assert_ok(kdelb_ov_find(NULL, kdelb_f64(NULL, 0, 2), ones, &found, NULL, NULL));
    assert_false(found);
}

RUN_TESTS(CASE(orthogonality_is_preserved_on_all_pairs),
          CASE(some_instance_is_orthogonal_exactly_when_the_vectors_are),
          CASE(lifting_turns_products_into_distances), CASE(bad_encoders), CASE(bad_arrays))
