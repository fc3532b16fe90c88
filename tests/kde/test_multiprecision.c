/* Multiprecision sums that are large enough for their shortcuts, against the definition. */
#include "tests/support/reference.h"

/* Whole coordinates below `side` times `step`; the last axis holds `height` throughout. */
static kdelb_array lattice(size_t count, size_t dim, double side, mpfr_srcptr step, double height,
                           uint64_t *seed)
{
    const kdelb_array points = scratch_array(KDELB_MPFR, count, dim, 200);
    for (size_t at = 0; at < count * dim; at++) {
        mpfr_ptr coordinate = (mpfr_ptr)points.data + at;
        /* The first few are even, so that the step is found by refinement. */
        const double whole = floor(side * uniform(seed));
        mpfr_mul_d(coordinate, step, at < 3 * dim ? 2 * floor(whole / 2) : whole, MPFR_RNDN);
        mpfr_sub_ui(coordinate, coordinate, 5, MPFR_RNDN);
        if (at % dim == dim - 1) {
            mpfr_set_d(coordinate, height, MPFR_RNDN);
        }
    }
    return points;
}

static void check_case(sum_case problem, size_t round, uint64_t *seed)
{
    problem.asked = (question)(round % QUESTION_COUNT);
    problem.output = (kdelb_kde_output)(round % 3);
    if (problem.asked == ASK_GRADIENT && !case_has_gradient(&problem)) {
        problem.asked = ASK_EVAL;
    }
    const weighting kinds[] = {WEIGHTS_NONE, WEIGHTS_POSITIVE, WEIGHTS_NONE, WEIGHTS_SIGNED};
    const weighting kind = kinds[round % (problem.output == KDELB_OUTPUT_LOG ? 2 : 4)];
    problem.weights = make_weights(kind, problem.sources.rows, 1 + round % 2, seed);
    const truth expected = truth_by_definition(&problem);
    /* The reference's gradient is a finite difference, and so has fewer bits. */
    for (size_t bits = 24; bits < (problem.asked == ASK_GRADIENT ? 110 : 300); bits += 85) {
        assert_promise(&problem, &expected, 0, (kdelb_kde_options){0},
                       scratch_array(KDELB_MPFR, case_rows(&problem), case_cols(&problem), bits));
    }
    free_scratch(NULL);
}

TEST(points_on_a_lattice_and_just_off_one)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 4 * (size_t)KERNEL_CHOICES; round++) {
        /* A step of 1/2 puts pairs exactly on an edge. */
        MPFR_DECL_INIT(step, 150);
        mpfr_sqrt_ui(step, round % 2 ? 1 : 2, MPFR_RNDN);
        mpfr_div_ui(step, step, round % 2 ? 2 : 3, MPFR_RNDN);
        const size_t dim = 2 + round % 3;
        const sum_case problem = {.kernel = EVERY_KERNEL[round % KERNEL_CHOICES],
                                  .scale = 1,
                                  .sources = lattice(30, dim, 4, step, 0, &seed),
                                  .targets = lattice(6, dim, 4, step, round % 2 ? 0 : 0.3, &seed)};
        if (round % 7 == 0) {
            mpfr_nextabove((mpfr_ptr)problem.targets.data + 5 * dim);
        }
        check_case(problem, round, &seed);
    }
}

/* Coordinates with more bits than the sum has, and pairs that differ only in those. */
TEST(scattered_points_and_very_close_pairs)
{
    uint64_t seed = 2;
    for (size_t round = 0; round < 2 * (size_t)KERNEL_CHOICES; round++) {
        const size_t dim = 1 + round % 4;
        sum_case problem = {.kernel = EVERY_KERNEL[round % KERNEL_CHOICES],
                            .scale = round % 3 ? 0.2 : 30,
                            .sources = make_points(CLOUD_NORMAL, 30, dim, 0, &seed),
                            .targets = scratch_array(KDELB_MPFR, 10, dim, 330)};
        assert_ok(kdelb_array_copy(kdelb_f64(problem.sources.data, 10, dim), problem.targets));
        for (size_t at = dim; at < 10 * dim; at++) {
            mpfr_ptr coordinate = (mpfr_ptr)problem.targets.data + at;
            const size_t row = at / dim;
            mpfr_add_d(coordinate, coordinate, ldexp(uniform(&seed), -8 * (int)row), MPFR_RNDN);
            mpfr_nextabove(coordinate);
        }
        check_case(problem, round, &seed);
    }
}

TEST(a_rational_sum_on_a_lattice_is_exact)
{
    enum {
        COUNT = 40
    };
    int64_t points[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        points[i] = INT64_MAX - 3 * (int64_t)(i % 4);
    }
    const kdelb_array view = kdelb_view(KDELB_I64, points, COUNT, 1);
    const kdelb_array out = scratch_array(KDELB_MPQ, COUNT, 1, 0);
    assert_ok(kdelb_kde_sum(NULL, scratch_kernel(KDELB_KERNEL_STUDENT, 1, 1), view, kdelb_none(),
                            view, NULL, out, NULL));
    /* 10 (1 + 1/10 + 1/37 + 1/82). */
    assert_int_equal(mpq_cmp_ui((mpq_ptr)out.data, 17282, 1517), 0);
}

static int counted_cauchy(void *user, const kdelb_array *u, const kdelb_array *values)
{
    ++*(int *)user;
    for (size_t i = 0; i < u->rows; i++) {
        mpfr_ptr value = (mpfr_ptr)values->data + i;
        mpfr_add_ui(value, (mpfr_ptr)u->data + i, 1, MPFR_RNDN);
        mpfr_ui_div(value, 1, value, MPFR_RNDN);
    }
    return 0;
}

TEST(a_custom_profile_is_called_in_batches)
{
    uint64_t seed = 3;
    int calls = 0;
    kdelb_kernel *kernel = NULL;
    assert_ok(kdelb_kernel_custom(counted_cauchy, &calls, 0.7, &kernel));
    MPFR_DECL_INIT(step, 100);
    mpfr_const_pi(step, MPFR_RNDN);
    for (int is_lattice = 0; is_lattice < 2; is_lattice++) {
        const sum_case problem = {.kernel = {KDELB_KERNEL_RATIONAL_QUADRATIC, 1},
                                  .scale = 0.7,
                                  .sources = is_lattice
                                                 ? lattice(300, 3, 10, step, 1, &seed)
                                                 : make_points(CLOUD_NORMAL, 300, 3, 0, &seed),
                                  .targets = lattice(4, 3, 10, step, 0, &seed)};
        const truth expected = truth_by_definition(&problem);
        const kdelb_array out = scratch_array(KDELB_MPFR, 4, 1, 120);
        calls = 0;
        assert_ok(kdelb_kde_sum(NULL, kernel, problem.sources, kdelb_none(), problem.targets, NULL,
                                out, NULL));
        assert_true(worst_share(&expected, out, 0x1p-116, 0) <= 1);
        assert_in_range(calls, 1, is_lattice ? 2 : 12);
    }
    kdelb_kernel_free(kernel);
}

RUN_TESTS(CASE(points_on_a_lattice_and_just_off_one), CASE(scattered_points_and_very_close_pairs),
          CASE(a_rational_sum_on_a_lattice_is_exact), CASE(a_custom_profile_is_called_in_batches))
