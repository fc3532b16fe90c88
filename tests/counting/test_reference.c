/* tau, the determinant and the paper's bound, against values from ball arithmetic. */
#include <stdio.h>

#include "tests/counting/matrices.h"

enum {
    REFERENCE_ROWS = 216,
    BITS = 140,
    /* The reference has 40 digits. */
    AGREEMENT = -128
};

static void check_value(kdelb_status (*compute)(const kdelb_counting *, kdelb_array),
                        const kdelb_counting *m, const char *text, const char *line)
{
    MPFR_DECL_INIT(value, BITS);
    MPFR_DECL_INIT(expected, BITS);
    assert_int_equal(mpfr_set_str(expected, text, 10, MPFR_RNDN), 0);
    assert_ok(compute(m, kdelb_view(KDELB_MPFR, value, 1, 1)));
    mpfr_abs(value, value, MPFR_RNDN);
    if (!(log_error(value, expected, expected) < AGREEMENT)) {
        fail_msg("%s is missed by 2^%g in %s", text, log_error(value, expected, expected), line);
    }
}

TEST(every_reference_row)
{
    FILE *file = fopen(TEST_DATA "/counting.txt", "r");
    assert_non_null(file);
    char line[400];
    size_t rows = 0;
    while (fgets(line, sizeof line, file)) {
        char fields[8][64];
        if (line[0] == '#') {
            continue;
        }
        assert_int_equal(sscanf(line, "%63s %63s %63s %63s %63s %63s %63s %63s", fields[0],
                                fields[1], fields[2], fields[3], fields[4], fields[5], fields[6],
                                fields[7]),
                         8);
        const kdelb_family family = fields[0][0] == 'g'   ? KDELB_KERNEL_GAUSSIAN
                                    : fields[0][0] == 's' ? KDELB_KERNEL_STUDENT
                                                          : KDELB_KERNEL_RATIONAL_QUADRATIC;
        const kdelb_kernel *kernel =
            scratch_kernel(family, strtod(fields[1], NULL), strtod(fields[2], NULL));
        const size_t distance = strtoul(fields[4], NULL, 10);
        const bool is_paper = strcmp(fields[3], "paper") == 0;
        kdelb_counting *m =
            strcmp(fields[3], "grid") == 0
                ? make_given(kernel, grid_nodes(distance), kdelb_none())
                : make_counting(kernel, distance, is_paper ? KDELB_NODES_PAPER : KDELB_NODES_BEST);
        check_value(kdelb_counting_tau, m, fields[5], line);
        check_value(kdelb_counting_det, m, fields[6], line);
        if (is_paper) {
            check_value(kdelb_counting_tau_bound, m, fields[7], line);
        }
        kdelb_counting_free(m);
        rows++;
    }
    assert_int_equal(fclose(file), 0);
    assert_int_equal(rows, REFERENCE_ROWS);
}

TEST(tau_never_exceeds_the_papers_bound)
{
    const kernel_case kernels[] = {{KDELB_KERNEL_GAUSSIAN, 0.25, 0},
                                   {KDELB_KERNEL_GAUSSIAN, 1, 0},
                                   {KDELB_KERNEL_GAUSSIAN, 64, 0},
                                   {KDELB_KERNEL_LAPLACIAN, 1000, 0},
                                   {KDELB_KERNEL_STUDENT, 1, 1},
                                   {KDELB_KERNEL_STUDENT, 1, 2.5},
                                   {KDELB_KERNEL_RATIONAL_QUADRATIC, 1, 1},
                                   {KDELB_KERNEL_RATIONAL_QUADRATIC, 1, 2}};
    for (size_t k = 0; k < COUNT_OF(kernels); k++) {
        const kdelb_kernel *kernel = kernel_for(kernels[k]);
        for (size_t distance = 0; distance <= 64; distance++) {
            MPFR_DECL_INIT(tau, 20);
            MPFR_DECL_INIT(bound, 20);
            kdelb_counting *m = make_counting(kernel, distance, KDELB_NODES_PAPER);
            assert_ok(kdelb_counting_tau(m, kdelb_view(KDELB_MPFR, tau, 1, 1)));
            assert_ok(kdelb_counting_tau_bound(m, kdelb_view(KDELB_MPFR, bound, 1, 1)));
            kdelb_counting_free(m);
            assert_true(mpfr_lessequal_p(tau, bound));
        }
    }
}

TEST(the_best_nodes_have_their_known_tau)
{
    const kdelb_nodes best = KDELB_NODES_BEST;
    const kdelb_family rational = KDELB_KERNEL_RATIONAL_QUADRATIC;
    assert_near(log_tau(make_counting(scratch_kernel(KDELB_KERNEL_STUDENT, 1, 1), 64, best)), 314.0,
                0.05);
    assert_near(log_tau(make_counting(scratch_kernel(KDELB_KERNEL_STUDENT, 1, 2), 64, best)), 317.1,
                0.05);
    /* These borrow the nodes of shape 1, which cost at most 0.2 bits over the least, 308.2. */
    assert_near(log_tau(make_counting(scratch_kernel(rational, 1, 2), 64, best)), 308.3, 0.15);
}

TEST(moving_any_best_node_raises_tau)
{
    enum {
        DISTANCE = 7
    };
    const kernel_case kernels[] = {{KDELB_KERNEL_GAUSSIAN, 9, 0},
                                   {KDELB_KERNEL_STUDENT, 1, 1.5},
                                   {KDELB_KERNEL_STUDENT, 300, 2},
                                   {KDELB_KERNEL_RATIONAL_QUADRATIC, 0.1, 1}};
    for (size_t k = 0; k < COUNT_OF(kernels); k++) {
        double alpha[DISTANCE + 1] = {0};
        const kdelb_array nodes = kdelb_f64(alpha, DISTANCE + 1, 1);
        kdelb_counting *m = make_counting(kernel_for(kernels[k]), DISTANCE, KDELB_NODES_BEST);
        assert_ok(kdelb_counting_nodes(m, nodes, kdelb_none()));
        const double least = log_tau(m);
        for (size_t move = 2; move < (size_t)2 * DISTANCE; move++) {
            const double before = alpha[move / 2];
            alpha[move / 2] *= move % 2 ? 1.0001 : 0.9999;
            assert_true(log_tau(make_given(kernel_for(kernels[k]), nodes, kdelb_none())) > least);
            alpha[move / 2] = before;
        }
    }
}

TEST(the_best_nodes_are_no_worse_than_the_papers)
{
    const kernel_choice choices[] = {{KDELB_KERNEL_RATIONAL_QUADRATIC, 0.5},
                                     {KDELB_KERNEL_RATIONAL_QUADRATIC, 3},
                                     {KDELB_KERNEL_RATIONAL_QUADRATIC, 200},
                                     {KDELB_KERNEL_STUDENT, 0.3},
                                     {KDELB_KERNEL_STUDENT, 40},
                                     {KDELB_KERNEL_MATERN, 0.5},
                                     {KDELB_KERNEL_MATERN, 1.5},
                                     {KDELB_KERNEL_MATERN, 2.5}};
    const double scales[] = {0.01, 1, 30, 5000};
    for (size_t k = 0; k < COUNT_OF(choices) * COUNT_OF(scales); k++) {
        const kernel_choice choice = choices[k % COUNT_OF(choices)];
        const double scale = scales[k / COUNT_OF(choices)];
        const kdelb_kernel *kernel = scratch_kernel(choice.family, scale, choice.shape);
        for (size_t distance = 1; distance <= 16; distance += 1 + distance / 3) {
            const double best = log_tau(make_counting(kernel, distance, KDELB_NODES_BEST));
            const double paper = log_tau(make_counting(kernel, distance, KDELB_NODES_PAPER));
            if (best > paper) {
                fail_msg("family %d, shape %g, scale %g, D = %zu: %g against %g", choice.family,
                         choice.shape, scale, distance, best, paper);
            }
        }
    }
}

RUN_TESTS(CASE(every_reference_row), CASE(tau_never_exceeds_the_papers_bound),
          CASE(the_best_nodes_have_their_known_tau), CASE(moving_any_best_node_raises_tau),
          CASE(the_best_nodes_are_no_worse_than_the_papers))
