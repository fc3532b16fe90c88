/* Goes just past each limit, and prints "limit|seconds to the refusal". */
#include "tests/bench/race.h"

#define REFUSAL(name, call)                                                                        \
    do {                                                                                           \
        const double start = now();                                                                \
        report(name, call, start);                                                                 \
    } while (0)
#define OPTIONS(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})

static void report(const char *name, kdelb_status status, double start)
{
    printf("%s|%g\n", name, now() - start);
    if (status != KDELB_ERROR_LIMIT) {
        (void)fprintf(stderr, "%s: %s %s\n", name, kdelb_status_name(status), kdelb_last_error());
        exit(EXIT_FAILURE);
    }
}

/* Ones, in no memory. */
static kdelb_array ones(size_t rows, size_t cols)
{
    static double one = 1;
    return (kdelb_array){&one, rows, cols, 0, 0, KDELB_F64, 0};
}

static kdelb_array reals(size_t rows, size_t cols)
{
    return new_array(KDELB_F64, rows, cols, 0);
}

static void sums(const kdelb_kernel *kernel)
{
    const kdelb_array none = kdelb_none();
    const kdelb_array ratio = new_array(KDELB_MPQ, 1, 1, 0);
    kdelb_array array;
    kdelb_context *context = NULL;
    kdelb_kde *kde = NULL;
    kdelb_density *density = NULL;
    REFUSAL("bits", kdelb_array_new(KDELB_MPFR, 1, 1, (1 << 24) + 1, &array));
    REFUSAL("memory", kdelb_array_new(KDELB_F64, 1 << 24, 1 << 24, 0, &array));
    REFUSAL("exact exponent", kdelb_array_parse(ratio, 0, 0, "1e4194305"));
    REFUSAL("digits", kdelb_array_format(ratio, 0, 0, (1 << 24) + 1, NULL, 0, NULL));
    REFUSAL("threads",
            kdelb_context_new(OPTIONS(kdelb_context_options, .threads = 1025), &context));
    REFUSAL("points", kdelb_kde_new(NULL, kernel, ones((size_t)1 << 31, 1), none, NULL, &kde));
    REFUSAL("dimensions", kdelb_kde_new(NULL, kernel, ones(1, (1 << 20) + 1), none, NULL, &kde));
    REFUSAL("weight columns",
            kdelb_kde_new(NULL, kernel, ones(2, 1), ones(2, (1 << 20) + 1), NULL, &kde));
    REFUSAL("full covariance", kdelb_density_new(NULL, ones(9000, 8193), none, NULL, &density));
    REFUSAL("Taylor coefficients", kdelb_kernel_taylor(NULL, kernel, 0, reals(10001, 1)));
    const kdelb_array spread = normal_array(1000, 30);
    REFUSAL("factors",
            kdelb_kernel_factor(NULL, kernel, spread, spread, 1e-3, &array, &(kdelb_array){0}));

    const kdelb_array covariance = reals(129, 129);
    for (size_t at = 0; at < covariance.rows * covariance.cols; at++) {
        ((double *)covariance.data)[at] = 1 + (at % 130 == 0);
    }
    check(kdelb_density_new(NULL, ones(1, 129), none,
                            OPTIONS(kdelb_density_options, .covariance = covariance), &density));
    const kdelb_array precise = new_array(KDELB_MPFR, 1, 1, 100);
    REFUSAL("precise covariance", kdelb_density_pdf(density, ones(1, 129), precise));
    kdelb_density_free(density);
}

static kdelb_schur *shape_of(const int64_t *parts, size_t count)
{
    kdelb_schur *schur = NULL;
    check(kdelb_schur_new(NULL, parts, count, &schur));
    return schur;
}

static void schur_polynomials(void)
{
    const kdelb_array exact = new_array(KDELB_MPQ, 1, 1, 0);
    const kdelb_array out = new_array(KDELB_MPFR, 1, 1, 53);
    int64_t stairs[60];
    int64_t even[60];
    for (size_t i = 0; i < 60; i++) {
        stairs[i] = 60 - (int64_t)i;
        even[i] = 30 + (int64_t)i % 2;
    }
    kdelb_schur *schur = NULL;
    kdelb_tableaux *tableaux = NULL;
    const kdelb_schur *vast = shape_of((int64_t[]){2000000000, 1000000000}, 2);
    const kdelb_schur *staircase = shape_of(stairs, 60);
    REFUSAL("cells", kdelb_schur_new(NULL, (int64_t[]){INT64_MAX}, 1, &schur));
    REFUSAL("variables", kdelb_schur_eval(vast, KDELB_SCHUR_AUTO, ones(1, (1 << 21) + 1), out));
    REFUSAL("one value's time", kdelb_schur_eval(vast, KDELB_SCHUR_AUTO, ones(1, 100000), out));
    REFUSAL("exact value", kdelb_schur_eval(vast, KDELB_SCHUR_AUTO, normal_array(1, 3), exact));
    REFUSAL("tableau sum", kdelb_schur_eval(shape_of((int64_t[]){10, 8, 5, 3, 1}, 5),
                                            KDELB_SCHUR_TABLEAUX, ones(1, 10), out));
    REFUSAL("tableau cells", kdelb_tableaux_new(vast, 3, &tableaux));
    REFUSAL("Weyl factors", kdelb_schur_dimension(vast, 1 << 30, exact));
    REFUSAL("Kostka, long rows",
            kdelb_schur_kostka(vast, (int64_t[]){1000000000, 1000000000, 1000000000}, 3, exact));
    REFUSAL("Kostka, many rows", kdelb_schur_kostka(staircase, even, 60, exact));
}

static void reductions(const kdelb_kernel *kernel)
{
    const kdelb_array out = new_array(KDELB_MPFR, 1, 1, 53);
    kdelb_kernel *matern = NULL;
    kdelb_counting *m = NULL;
    kdelb_ov *ov = NULL;
    int32_t answer = 0;
    check(kdelb_kernel_new(KDELB_KERNEL_MATERN, 1, 1.5, &matern));
    REFUSAL("D", kdelb_counting_new(NULL, kernel, 8193, NULL, &m));
    check(kdelb_counting_new(NULL, matern, 1025, NULL, &m));
    REFUSAL("D with no closed form", kdelb_counting_tau(m, out));
    check(kdelb_counting_new(NULL, kernel, 12, NULL, &m));
    REFUSAL("series", kdelb_counting_series(m, 30, out));
    REFUSAL("decision", kdelb_decide_near(NULL, NULL, NULL, ones(9, 400000), ones(9, 400000),
                                          399000, 399001, &answer));
    REFUSAL("encoder's modulus", kdelb_ov_new(NULL, 4000, 2, NULL, 0, &ov));
    REFUSAL("encoder's primes", kdelb_ov_new(NULL, 4, 1, (size_t[]){41, 99}, 2, &ov));
    REFUSAL("lifting", kdelb_ov_find(NULL, ones(1, 1025), ones(1, 1025), &answer, NULL, NULL));
}

static void sampling(void)
{
    kdelb_potential *f = NULL;
    kdelb_hard *hard = NULL;
    kdelb_oracle *oracle = NULL;
    REFUSAL("full precision", kdelb_potential_gaussian(ones(16385, 1), ones(16385, 16385), &f));
    REFUSAL("hard dimensions",
            kdelb_hard_new(NULL, KDELB_HARD_STRONG, (size_t)1 << 31, NULL, &hard));
    check(kdelb_hard_new(NULL, KDELB_HARD_STRONG, 1000, NULL, &hard));
    check(kdelb_hard_potential(hard, 0, &f));
    check(kdelb_oracle_new(NULL, f, NULL, &oracle));
    REFUSAL("proposals",
            kdelb_hard_draw(oracle, KDELB_HARD_STRONG, NULL, 0, UINT64_MAX, reals(1, 1000), NULL));

    kdelb_sampler *sampler = NULL;
    REFUSAL("chains",
            kdelb_sampler_new(oracle, OPTIONS(kdelb_sampler_options, .chains = 65537), &sampler));
    REFUSAL("draws to diagnose", kdelb_diagnose(NULL, ones((size_t)1 << 31, 1), 1, reals(1, 1),
                                                kdelb_none(), kdelb_none()));
    check(kdelb_potential_gaussian(ones((1 << 20) + 1, 1), ones(1, 1), &f));
    check(kdelb_oracle_new(NULL, f, NULL, &oracle));
    REFUSAL("sampler's dimensions", kdelb_sampler_new(oracle, NULL, &sampler));
    check(kdelb_potential_gaussian(ones(2049, 1), ones(1, 1), &f));
    check(kdelb_potential_polytope(f, normal_array(2050, 2049), normal_array(2050, 1), &f));
    check(kdelb_oracle_new(NULL, f, NULL, &oracle));
    REFUSAL("a polytope's start", kdelb_sampler_new(oracle, NULL, &sampler));
    REFUSAL("Dikin dimensions",
            kdelb_sampler_new(oracle, OPTIONS(kdelb_sampler_options, .method = KDELB_SAMPLER_DIKIN),
                              &sampler));
}

int main(void)
{
    kdelb_kernel *kernel = NULL;
    check(kdelb_kernel_new(KDELB_KERNEL_GAUSSIAN, 1, 0, &kernel));
    sums(kernel);
    schur_polynomials();
    reductions(kernel);
    sampling();
    return 0;
}
