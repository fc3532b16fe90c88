#include "tests/support/support.h"

static const kdelb_metric EUCLIDEAN = KDELB_METRIC_SQUARED_EUCLIDEAN;

static mpq_ptr ratio_at(kdelb_array array, size_t at)
{
    return (mpq_ptr)array.data + at;
}

static kdelb_array converted(kdelb_array from, kdelb_type type, size_t bits)
{
    const kdelb_array to = scratch_array(type, from.rows, from.cols, bits);
    assert_ok(kdelb_array_copy(from, to));
    return to;
}

static double rough_distance(kdelb_array x, size_t i, kdelb_array y, size_t j)
{
    double total = 0;
    for (size_t a = 0; a < x.cols; a++) {
        const double gap = values_of(x)[i * x.cols + a] - values_of(y)[j * x.cols + a];
        total += gap * gap;
    }
    return total;
}

/* Against all pairs in rationals. Pairs of doubles that are clearly farther are skipped. */
static void check_closest(const kdelb_context *context, kdelb_array x, kdelb_array y)
{
    const kdelb_array exact_x = converted(x, KDELB_MPQ, 0);
    const kdelb_array exact_y = converted(y, KDELB_MPQ, 0);
    const kdelb_array numbers = scratch_array(KDELB_MPQ, 4, 1, 0);
    mpq_ptr least = ratio_at(numbers, 1);
    mpq_ptr total = ratio_at(numbers, 2);
    mpq_ptr gap = ratio_at(numbers, 3);
    const bool can_skip = x.type == KDELB_F64 && y.type == KDELB_F64;
    size_t best = 0;
    double rough_least = INFINITY;
    for (size_t at = 0; at < x.rows * y.rows; at++) {
        if (can_skip &&
            rough_distance(x, at / y.rows, y, at % y.rows) > 1.001 * rough_least + 1e-300) {
            continue;
        }
        mpq_set_ui(total, 0, 1);
        for (size_t a = 0; a < x.cols; a++) {
            mpq_sub(gap, ratio_at(exact_x, at / y.rows * x.cols + a),
                    ratio_at(exact_y, at % y.rows * x.cols + a));
            mpq_mul(gap, gap, gap);
            mpq_add(total, total, gap);
        }
        if (at == 0 || mpq_cmp(total, least) < 0) {
            mpq_set(least, total);
            best = at;
            rough_least = can_skip ? rough_distance(x, at / y.rows, y, at % y.rows) : 0;
        }
    }
    size_t i = 0;
    size_t j = 0;
    assert_ok(kdelb_closest_pair(context, EUCLIDEAN, x, y, &i, &j,
                                 kdelb_view(KDELB_MPQ, numbers.data, 1, 1)));
    if (i * y.rows + j != best || !mpq_equal(numbers.data, least)) {
        fail_msg("%zu and %zu points in %zu dimensions: (%zu, %zu), not (%zu, %zu)", x.rows, y.rows,
                 x.cols, i, j, best / y.rows, best % y.rows);
    }
}

TEST(every_cloud_and_size)
{
    const size_t dims[] = {1, 2, 3, 7, 8, 21};
    const size_t sizes[][2] = {{1, 1}, {3, 5}, {1, 700}, {333, 17}, {1300, 530}};
    uint64_t seed = 1;
    for (cloud shape = 0; shape < CLOUD_COUNT && shape < effort(CLOUD_COUNT); shape++) {
        for (size_t k = 0; k < COUNT_OF(dims) * COUNT_OF(sizes); k += 1 + k % 2) {
            const size_t dim = dims[(k + shape) % COUNT_OF(dims)];
            const size_t *size = sizes[k / COUNT_OF(dims)];
            const double offset = k % 4 ? 0 : 1e9;
            check_closest(NULL, make_points(shape, size[0], dim, offset, &seed),
                          make_points(shape, size[1], dim, offset + (k % 3 ? 0 : 3), &seed));
            free_scratch(NULL);
        }
    }
}

static kdelb_array lattice(size_t rows, size_t dim, double side, double step, double offset,
                           uint64_t *seed)
{
    const kdelb_array points = scratch_array(KDELB_F64, rows, dim, 0);
    for (size_t at = 0; at < rows * dim; at++) {
        values_of(points)[at] = step * (floor(side * uniform(seed)) + offset);
    }
    return points;
}

TEST(ties_go_to_the_least_pair)
{
    const double steps[] = {1, 0.1, 0x1p-30, 3e40};
    const kdelb_context *four = scratch_context((kdelb_context_options){.threads = 4});
    uint64_t seed = 2;
    for (size_t k = 0; k < 3 * COUNT_OF(steps); k++) {
        const double step = steps[k % COUNT_OF(steps)];
        const size_t dim = k % 3 + 1;
        const double side = k % 2 ? 40 : 6;
        check_closest(four, lattice(520, dim, side, step, 0, &seed),
                      lattice(540, dim, side, step, k % 5 ? 0.5 : 0, &seed));
    }
    check_closest(four, lattice(2200, 1, 2, 1, 0, &seed), lattice(800, 1, 2, 2, 1.25, &seed));
    check_closest(four, lattice(3000, 12, 2, 1, 0, &seed), lattice(600, 12, 2, 1, 1, &seed));
}

/* All distances agree to 16 digits, so neither float nor double can rank them. */
TEST(near_ties_are_ranked_exactly)
{
    uint64_t seed = 3;
    for (size_t dim = 2; dim <= 64; dim *= 2) {
        const kdelb_array sphere = make_points(CLOUD_NORMAL, 600, dim, 0, &seed);
        const kdelb_array centre = lattice(2, dim, 9, 1e-17, 0, &seed);
        for (size_t row = 0; row < sphere.rows; row++) {
            const double radius = sqrt(rough_distance(sphere, row, centre, 0));
            for (size_t a = 0; a < dim; a++) {
                values_of(sphere)[row * dim + a] /= radius;
            }
        }
        check_closest(NULL, sphere, centre);
        check_closest(NULL, centre, sphere);
    }
}

TEST(any_magnitude)
{
    const double units[] = {5e-324, 1e-300, 1e-160, 1e-100, 1e100, 1e160, 1e303};
    uint64_t seed = 4;
    for (size_t k = 0; k < COUNT_OF(units); k++) {
        const kdelb_array x = lattice(40, 2, 1000, units[k], -500, &seed);
        const kdelb_array y = lattice(30, 2, 1000, units[k], -500, &seed);
        check_closest(NULL, x, y);
        for (size_t other = 0; other < COUNT_OF(units); other += 3) {
            values_of(x)[0] = -units[other];
            values_of(y)[5] = units[other];
            check_closest(NULL, x, y);
            check_closest(NULL, x, lattice(3, 2, 9, units[other], 1, &seed));
        }
    }
}

TEST(any_type)
{
    uint64_t seed = 5;
    const kdelb_array x = lattice(60, 3, 256, 1, 0, &seed);
    const kdelb_array y = lattice(50, 3, 256, 1, 0, &seed);
    for (kdelb_type type = KDELB_F32; type <= KDELB_MPQ; type++) {
        check_closest(NULL, converted(x, type, 20), y);
    }
    /* Differences that are lost in the nearest doubles. */
    const kdelb_array sets[] = {x, y};
    kdelb_array wide[2];
    kdelb_array fine[2];
    for (size_t side = 0; side < 2; side++) {
        wide[side] = converted(sets[side], KDELB_I64, 0);
        fine[side] = converted(sets[side], KDELB_MPQ, 0);
        for (size_t at = 0; at < 3 * sets[side].rows; at++) {
            ((int64_t *)wide[side].data)[at] += at % 2 ? INT64_MIN : INT64_MAX - 256;
            mpq_ptr value = ratio_at(fine[side], at);
            mpz_ui_pow_ui(mpq_denref(value), 7, 90);
            mpz_addmul_ui(mpq_numref(value), mpq_denref(value), at % 2);
            mpq_canonicalize(value);
        }
    }
    check_closest(NULL, wide[0], wide[1]);
    check_closest(NULL, fine[0], fine[1]);
    check_closest(NULL, converted(fine[0], KDELB_MPFR, 300), fine[1]);
}

TEST(the_distance_fits_its_type_or_is_refused)
{
    const double values[] = {0, 3, 0.5, 1e-200, 1e200, 16};
    const kdelb_array origin = kdelb_f64(values, 1, 1);
    double real = 0;
    uint8_t byte = 0;
    const kdelb_array as_real = kdelb_f64(&real, 1, 1);
    const kdelb_array as_byte = kdelb_view(KDELB_U8, &byte, 1, 1);
    const struct {
        kdelb_array out;
        kdelb_status status;
        const char *words;
    } cases[] = {{kdelb_none(), KDELB_OK, ""},
                 {as_byte, KDELB_OK, ""},
                 {as_byte, KDELB_ERROR_UNSUPPORTED, "not an integer"},
                 {as_real, KDELB_ERROR_RANGE, "too small for F64"},
                 {as_real, KDELB_ERROR_RANGE, "does not fit F64"},
                 {as_byte, KDELB_ERROR_RANGE, "does not fit U8"}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        assert_refused(kdelb_closest_pair(NULL, EUCLIDEAN, origin, kdelb_f64(values + k, 1, 1),
                                          NULL, NULL, cases[k].out),
                       cases[k].status, cases[k].words);
        assert_true(k != 1 || byte == 9);
    }
}

TEST(bad_arguments)
{
    double values[] = {0, 1, 2, NAN};
    const kdelb_array two = kdelb_f64(values, 2, 1);
    const kdelb_array none = kdelb_none();
    const struct {
        kdelb_metric metric;
        kdelb_array x, y, out;
        const char *words;
    } cases[] = {{2, two, two, none, "metric 2"},
                 {EUCLIDEAN, none, two, none, "x is none"},
                 {EUCLIDEAN, two, kdelb_f64(NULL, 0, 1), none, "y has no rows"},
                 {EUCLIDEAN, two, kdelb_f64(values, 1, 2), none, "dimension 1"},
                 {EUCLIDEAN, two, kdelb_f64(values, 4, 1), none, "y has a NaN at row 3"},
                 {EUCLIDEAN, two, two, kdelb_f64(values, 1, 1), "distance overlaps x"},
                 {EUCLIDEAN, two, two, kdelb_f64(values + 2, 2, 1), "must be 1 x 1"},
                 {KDELB_METRIC_HAMMING, two, two, none, "packed in U8"}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        assert_refused(kdelb_closest_pair(NULL, cases[k].metric, cases[k].x, cases[k].y, NULL, NULL,
                                          cases[k].out),
                       KDELB_ERROR_ARGUMENT, cases[k].words);
    }
    assert_refused(kdelb_closest_pair(NULL, EUCLIDEAN, kdelb_f64(values, (size_t)1 << 31, 1), two,
                                      NULL, NULL, none),
                   KDELB_ERROR_LIMIT, "past the limit");
}

RUN_TESTS(CASE(every_cloud_and_size), CASE(ties_go_to_the_least_pair),
          CASE(near_ties_are_ranked_exactly), CASE(any_magnitude), CASE(any_type),
          CASE(the_distance_fits_its_type_or_is_refused), CASE(bad_arguments))
