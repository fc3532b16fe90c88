/* The promise at every target, against the definition in MPFR. */
#include "tests/support/reference.h"

TEST(every_family_in_every_dimension)
{
    const size_t dims[] = {1, 2, 3, 5, 8, 9, 33, 128, 784};
    uint64_t seed = 1;
    for (size_t k = 0; k < KERNEL_CHOICES; k++) {
        for (size_t d = 0; d < COUNT_OF(dims); d++) {
            const size_t sources = dims[d] > 100 ? 9 : 37;
            const sum_case problem = {.kernel = EVERY_KERNEL[k],
                                      .scale = scale_for(EVERY_KERNEL[k], dims[d], 0.99),
                                      .sources =
                                          make_points(CLOUD_NORMAL, sources, dims[d], 0, &seed),
                                      .weights = make_weights(WEIGHTS_SIGNED, sources, 1, &seed),
                                      .targets = make_points(CLOUD_NORMAL, 7, dims[d], 0, &seed)};
            sweep_tolerances(&problem, KDELB_KDE_DIRECT);
        }
        free_scratch(NULL);
    }
}

TEST(every_question_and_output_on_random_problems)
{
    uint64_t seed = 2;
    for (size_t round = 0; round < effort(30) * KERNEL_CHOICES; round++) {
        const sum_case problem = random_case(EVERY_KERNEL[round % KERNEL_CHOICES], &seed);
        sweep_tolerances(&problem, KDELB_KDE_AUTO);
        free_scratch(NULL);
    }
}

/* Every kernel value underflows, and the nearest sources are close enough that several matter. */
TEST(logarithms_and_means_far_from_many_sources_in_many_dimensions)
{
    const kernel_choice kernels[] = {
        {KDELB_KERNEL_GAUSSIAN, 0}, {KDELB_KERNEL_MATERN, 1.5}, {KDELB_KERNEL_LAPLACIAN, 0}};
    const size_t dim = 24;
    uint64_t seed = 11;
    for (size_t round = 0; round < 2 * COUNT_OF(kernels); round++) {
        const kernel_choice kernel = kernels[round / 2];
        const double offset = kernel.family == KDELB_KERNEL_GAUSSIAN ? 10 : 200;
        const sum_case problem = {.kernel = kernel,
                                  .scale = scale_for(kernel, dim, 8),
                                  .output = round % 2 ? KDELB_OUTPUT_LOG : KDELB_OUTPUT_MEAN,
                                  .sources = make_points(CLOUD_NORMAL, 1100, dim, 0, &seed),
                                  .weights = make_weights(WEIGHTS_HEAVY_TAILED, 1100, 2, &seed),
                                  .targets = make_points(CLOUD_NORMAL, 5, dim, offset, &seed)};
        sweep_tolerances(&problem, KDELB_KDE_DIRECT);
        free_scratch(NULL);
    }
}

TEST(single_precision_and_multiprecision_results)
{
    uint64_t seed = 3;
    for (size_t round = 0; round < effort(8) * KERNEL_CHOICES; round++) {
        const sum_case problem = random_case(EVERY_KERNEL[round % KERNEL_CHOICES], &seed);
        const truth expected = truth_by_definition(&problem);
        const size_t bits[] = {2, 53, problem.asked == ASK_GRADIENT ? 100 : 300};
        for (size_t i = 0; i < COUNT_OF(bits); i++) {
            assert_promise(
                &problem, &expected, 0, (kdelb_kde_options){0},
                scratch_array(KDELB_MPFR, case_rows(&problem), case_cols(&problem), bits[i]));
        }
        assert_promise(&problem, &expected, 0, (kdelb_kde_options){0},
                       scratch_array(KDELB_F32, case_rows(&problem), case_cols(&problem), 0));
        free_scratch(NULL);
    }
}

TEST(every_family_with_the_targets_in_the_lanes)
{
    const size_t dims[] = {2, 9};
    uint64_t seed = 8;
    for (size_t round = 0; round < 4 * KERNEL_CHOICES; round++) {
        const kernel_choice kernel = EVERY_KERNEL[round / 4];
        const size_t dim = dims[round % 2];
        sum_case problem = {.kernel = kernel,
                            .scale = scale_for(kernel, dim, 1.5),
                            .sources = make_points(CLOUD_NORMAL, 3, dim, 0, &seed),
                            .weights = make_weights(WEIGHTS_SIGNED, 3, 2, &seed),
                            .targets = make_points(CLOUD_NORMAL, 70, dim, 0, &seed)};
        problem.asked = round % 4 > 1 && case_has_gradient(&problem) ? ASK_GRADIENT : ASK_SUM;
        sweep_tolerances(&problem, KDELB_KDE_DIRECT);
        free_scratch(NULL);
    }
}

/* Sizes that cross the tile's strips, panels, row groups, blocks and slabs. */
TEST(sizes_across_every_boundary)
{
    const size_t sizes[][3] = {{1, 1, 1},    {4500, 3, 2},  {1100, 7, 12}, {5, 800, 2},
                               {65, 13, 70}, {23, 129, 64}, {24, 129, 5},  {25, 129, 1},
                               {3, 65, 65},  {259, 65, 2}};
    uint64_t seed = 4;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        for (size_t columns = 1; columns <= 2; columns++) {
            const size_t dim = sizes[i][2];
            const sum_case problem = {
                .kernel = {KDELB_KERNEL_GAUSSIAN, 0},
                .scale = 2 / (double)dim,
                .sources = make_points(CLOUD_CLUSTERED, sizes[i][0], dim, 0, &seed),
                .weights = make_weights(WEIGHTS_POSITIVE, sizes[i][0], columns, &seed),
                .targets = make_points(CLOUD_CLUSTERED, sizes[i][1], dim, 0, &seed)};
            const truth expected = truth_by_definition(&problem);
            const kdelb_array out = scratch_array(KDELB_F64, sizes[i][1], columns, 0);
            assert_promise(&problem, &expected, 0, (kdelb_kde_options){.method = KDELB_KDE_DIRECT},
                           out);
            assert_promise(&problem, &expected, 0,
                           (kdelb_kde_options){.eps = 1e-4, .method = KDELB_KDE_DIRECT}, out);
        }
    }
}

/* The same numbers in another type, as a row-major, column-major, or reversed and sliced view. */
static kdelb_array recast(kdelb_array array, kdelb_type type, int layout)
{
    const size_t sizes[] = {0, sizeof(double), sizeof(float), sizeof(int64_t),
                            1, sizeof(mpfr_t), sizeof(mpq_t)};
    const size_t count = array.rows * array.cols;
    kdelb_array view =
        kdelb_view(type, scratch_array(type, 2 * count, 1, 80).data, array.rows, array.cols);
    if (layout == 1) {
        view.row_stride = 1;
        view.col_stride = (ptrdiff_t)array.rows;
    } else if (layout == 2) {
        view.data = (char *)view.data + (2 * count - 1) * sizes[type];
        view.row_stride = -2 * (ptrdiff_t)array.cols;
        view.col_stride = -2;
    }
    assert_ok(kdelb_array_copy(array, view));
    return view;
}

TEST(every_type_and_layout)
{
    uint64_t seed = 5;
    const sum_case plain = {.kernel = {KDELB_KERNEL_MATERN, 1.5},
                            .scale = 0.3,
                            .sources = make_points(CLOUD_LATTICE, 11, 3, 5, &seed),
                            .weights = make_points(CLOUD_LATTICE, 11, 2, 1, &seed),
                            .targets = make_points(CLOUD_LATTICE, 4, 3, 6, &seed)};
    const truth expected = truth_by_definition(&plain);
    const kdelb_type results[] = {KDELB_F64, KDELB_F32, KDELB_MPFR};
    for (kdelb_type type = KDELB_F64; type <= KDELB_MPQ; type++) {
        for (int round = 0; round < 9; round++) {
            sum_case problem = plain;
            problem.asked = round % 2 ? ASK_SUM : ASK_EVAL;
            problem.sources = recast(plain.sources, type, round % 3);
            problem.weights = recast(plain.weights, type, (round + 1) % 3);
            problem.targets = recast(plain.targets, type, (round + 2) % 3);
            const kdelb_array out =
                recast(scratch_array(KDELB_F64, 4, 2, 0), results[round / 3], round % 3);
            assert_promise(&problem, &expected, 0, (kdelb_kde_options){0}, out);
        }
    }
}

/* Thirds, far from the origin: rounding them to double would cost nine digits. */
static kdelb_array thirds(kdelb_array points)
{
    const kdelb_array ratios = recast(points, KDELB_MPQ, 0);
    for (size_t i = 0; i < points.rows * points.cols; i++) {
        mpq_ptr ratio = (mpq_ptr)ratios.data + i;
        mpz_mul_ui(mpq_denref(ratio), mpq_denref(ratio), 3);
        mpq_canonicalize(ratio);
    }
    return ratios;
}

TEST(inputs_that_are_not_doubles_are_taken_as_exact)
{
    uint64_t seed = 6;
    for (size_t k = 0; k < KERNEL_CHOICES; k++) {
        const bool is_dot = EVERY_KERNEL[k].family == KDELB_KERNEL_EXP_DOT;
        for (int round = 0; round < 3; round++) {
            const kdelb_array sources = make_points(CLOUD_NORMAL, 12, 2, is_dot ? 0 : 3e9, &seed);
            sum_case problem = {.kernel = EVERY_KERNEL[k],
                                .scale = 2,
                                .sources = thirds(sources),
                                .weights = thirds(make_weights(WEIGHTS_POSITIVE, 12, 1, &seed)),
                                .targets = thirds(kdelb_f64(sources.data, 5, 2))};
            problem.asked = round == 2 && case_has_gradient(&problem) ? ASK_GRADIENT : ASK_SUM;
            if (round == 1 && !is_dot) {
                problem.sources = make_points(CLOUD_NORMAL, 12, 2, 1e9, &seed);
            }
            sweep_tolerances(&problem, KDELB_KDE_AUTO);
        }
    }
}

TEST(extreme_scales_and_weights)
{
    uint64_t seed = 7;
    const double units[] = {1e-150, 1e-40, 1e60, 1e150};
    for (size_t round = 0; round < COUNT_OF(units) * KERNEL_CHOICES; round++) {
        const kernel_choice kernel = EVERY_KERNEL[round / COUNT_OF(units)];
        const double unit = units[round % COUNT_OF(units)];
        sum_case problem = {.kernel = kernel,
                            .scale = kernel.family == KDELB_KERNEL_LAPLACIAN ? 1 / unit
                                                                             : 0.3 / unit / unit,
                            .sources = make_points(CLOUD_NORMAL, 6, 2, 0, &seed),
                            .weights = make_weights(WEIGHTS_POSITIVE, 6, 1, &seed),
                            .output = round % 3 ? KDELB_OUTPUT_SUM : KDELB_OUTPUT_LOG};
        for (size_t i = 0; i < 12; i++) {
            values_of(problem.sources)[i] *= unit;
            values_of(problem.weights)[i / 2] *= i < 2 ? unit : 1 / unit;
        }
        problem.asked = ASK_LEAVE_ONE_OUT;
        sweep_tolerances(&problem, KDELB_KDE_AUTO);
        free_scratch(NULL);
    }
}

RUN_TESTS(CASE(every_family_in_every_dimension), CASE(every_question_and_output_on_random_problems),
          CASE(logarithms_and_means_far_from_many_sources_in_many_dimensions),
          CASE(single_precision_and_multiprecision_results),
          CASE(every_family_with_the_targets_in_the_lanes), CASE(sizes_across_every_boundary),
          CASE(every_type_and_layout), CASE(inputs_that_are_not_doubles_are_taken_as_exact),
          CASE(extreme_scales_and_weights))
