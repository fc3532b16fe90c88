/* Agreement with SciPy and scikit-learn, on the cases that tests/data/make_peer_values.py wrote. */
#include <stdio.h>

#include "tests/density/densities.h"

enum {
    DIM,
    COUNT,
    TARGETS,
    FAMILY,
    SHAPE,
    RULE,
    FACTOR,
    VARIANCE,
    SETTINGS
};

static bool read_numbers(FILE *file, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char word[64];
        if (fscanf(file, "%63s", word) != 1) {
            return false;
        }
        numbers[i] = strtod(word, NULL);
    }
    return true;
}

/* Reads rows of a point and one more number. */
static void read_rows(FILE *file, size_t rows, size_t dim, kdelb_array *points, kdelb_array *last)
{
    double *table = scratch(rows * (dim + 1));
    assert_true(read_numbers(file, table, rows * (dim + 1)));
    *points = kdelb_f64(table, rows, dim);
    *last = kdelb_f64(table + dim, rows, 1);
    points->row_stride = (ptrdiff_t)dim + 1;
    last->row_stride = points->row_stride;
}

static size_t compare_cases(const char *path)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    size_t cases = 0;
    for (double settings[SETTINGS]; read_numbers(file, settings, SETTINGS); cases++) {
        const size_t dim = (size_t)settings[DIM];
        kdelb_array points;
        kdelb_array weights;
        kdelb_array at;
        kdelb_array expected;
        read_rows(file, (size_t)settings[COUNT], dim, &points, &weights);
        read_rows(file, (size_t)settings[TARGETS], dim, &at, &expected);
        const kdelb_density_options options = {
            .rel_eps = 1e-12,
            .family = (kdelb_family)settings[FAMILY],
            .shape = settings[SHAPE],
            .rule = (kdelb_bandwidth_rule)settings[RULE],
            .factor = settings[FACTOR],
            .covariance =
                settings[VARIANCE] > 0 ? kdelb_f64(&settings[VARIANCE], 1, 1) : kdelb_none()};
        kdelb_density *density = make_density(points, weights, options);
        double *logs = scratch(at.rows);
        double *values = scratch(at.rows);
        assert_ok(kdelb_density_logpdf(density, at, kdelb_f64(logs, at.rows, 1)));
        assert_ok(kdelb_density_pdf(density, at, kdelb_f64(values, 1, at.rows)));
        for (size_t i = 0; i < at.rows; i++) {
            const double peers = values_of(expected)[i * (dim + 1)];
            assert_near(logs[i], peers, 1e-11);
            assert_relative(values[i], exp(peers), 1e-11);
        }
        kdelb_density_free(density);
    }
    assert_int_equal(fclose(file), 0);
    return cases;
}

TEST(rules_and_weights_agree_with_scipy)
{
    assert_int_equal(compare_cases(TEST_DATA "/scipy_densities.txt"), 24);
}

TEST(kernels_agree_with_scikit_learn)
{
    assert_int_equal(compare_cases(TEST_DATA "/sklearn_densities.txt"), 32);
}

RUN_TESTS(CASE(rules_and_weights_agree_with_scipy), CASE(kernels_agree_with_scikit_learn))
