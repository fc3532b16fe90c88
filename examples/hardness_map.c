/* hardness_map N DIMENSION KERNEL SHAPE OUT.svg: the paper's Table 1, with numbers in it.
 *
 * For N points a side, it shades the errors eps at which the polynomial method is subquadratic, and
 * those at which a KDE solves closest pair on 0/1 points. KERNEL is gaussian, rational, student or
 * matern; the Gaussian ignores SHAPE. Points have a squared diameter of 1, and B is the scale. */
#include <stdbool.h>
#include <string.h>

#include <kdelb/counting.h>

#include "arguments.h"
#include "plot.h"

#define OVERLAP "The regions overlap where the dimension is so low that closest pair is easy."

enum {
    LEAST_LOG_SCALE = -2,
    GREATEST_LOG_SCALE = 10,
    SAMPLES = GREATEST_LOG_SCALE - LEAST_LOG_SCALE + 1,
    BISECTIONS = 24
};

/* The chart's vertical axis is log2 of the bits, and starts from one bit. */
static const double MOST_LOG_BITS = 16;

typedef struct question {
    size_t points;
    kdelb_family family;
    double shape;
} question;

/* log2(1 / eps) at the two borders. */
typedef struct borders {
    double easy, hard;
} borders;

/* A polynomial of degree d in |x - y|^2 has rank at most C(m + 1 + d, d): it is spanned by the
 * monomials in x's m coordinates and |x|^2. The method takes n times its rank. */
static bool is_subquadratic(const kdelb_kernel *kernel, double bits, size_t dim, size_t points)
{
    size_t degree = 0;
    const kdelb_status status = kdelb_kernel_degree(NULL, kernel, -bits, &degree);
    if (status == KDELB_ERROR_RANGE) {
        return false;
    }
    check(status);
    double rank = 1;
    for (size_t k = 1; k <= dim + 1; k++) {
        rank *= ((double)degree + (double)k) / (double)k;
    }
    return rank < (double)points;
}

/* Zero if not even one bit is within the method's reach. */
static double easy_bits(const kdelb_kernel *kernel, size_t dim, size_t points)
{
    double low = 0;
    double high = MOST_LOG_BITS;
    for (int step = 0; step < BISECTIONS; step++) {
        const double middle = (low + high) / 2;
        *(is_subquadratic(kernel, exp2(middle), dim, points) ? &low : &high) = middle;
    }
    return low > 0 ? exp2(low) : 0;
}

/* The threshold is often below double's range, so its logarithm is read from its text. */
static double hard_bits(const kdelb_kernel *kernel, size_t dim, size_t points)
{
    kdelb_counting *m = NULL;
    kdelb_array threshold;
    char text[64];
    check(kdelb_counting_new(NULL, kernel, dim, NULL, &m));
    check(kdelb_array_new(KDELB_MPFR, 1, 1, 30, &threshold));
    check(kdelb_counting_threshold(m, points, threshold));
    check(kdelb_array_format(threshold, 0, 0, 8, text, sizeof text, NULL));
    kdelb_array_free(threshold);
    kdelb_counting_free(m);
    char *exponent = strchr(text, 'e');
    const double power_of_ten = exponent ? strtod(exponent + 1, NULL) : 0;
    *(exponent ? exponent : text + strlen(text)) = '\0';
    return -log2(strtod(text, NULL)) - power_of_ten * log2(10);
}

static borders borders_at(question asked, double scale, size_t dim)
{
    kdelb_kernel *kernel = NULL;
    check(kdelb_kernel_new(asked.family, scale, asked.shape, &kernel));
    const borders found = {easy_bits(kernel, dim, asked.points),
                           hard_bits(kernel, dim, asked.points)};
    kdelb_kernel_free(kernel);
    printf("%9g  %9zu  %15.1f  %14.1f\n", scale, dim, found.easy, found.hard);
    return found;
}

/* The numbers behind one panel. */
typedef struct curves {
    double x[SAMPLES], easy[SAMPLES], hard[SAMPLES], ceiling[SAMPLES], linear[SAMPLES];
    series drawn[5];
} curves;

static void add_sample(curves *lines, size_t at, double x, borders found, size_t points)
{
    lines->x[at] = x;
    lines->easy[at] = log2(fmax(found.easy, 1));
    lines->hard[at] = log2(found.hard);
    lines->linear[at] = log2(log2((double)points));
}

static panel make_panel(curves *lines, const char *name, double top)
{
    for (size_t at = 0; at < SAMPLES; at++) {
        lines->ceiling[at] = top;
    }
    const double *x = lines->x;
    const series drawn[] = {
        {"hard: KDE solves closest pair", MARK_BAND, 3, SAMPLES, x, lines->ceiling, lines->hard},
        {"easy: the polynomial method is subquadratic", MARK_BAND, 2, SAMPLES, x, lines->easy,
         NULL},
        {"eps = 1/n, the reach of coresets", MARK_DASHES, 5, SAMPLES, x, lines->linear, NULL},
        {NULL, MARK_LINE, 3, SAMPLES, x, lines->hard, NULL},
        {NULL, MARK_LINE, 2, SAMPLES, x, lines->easy, NULL}};
    memcpy(lines->drawn, drawn, sizeof drawn);
    return (panel){{name, x[0], x[SAMPLES - 1]},
                   {"log2 log2(1/eps)", 0, top},
                   lines->drawn,
                   sizeof drawn / sizeof *drawn};
}

static kdelb_family family_named(const char *name)
{
    const char *const names[] = {[KDELB_KERNEL_GAUSSIAN] = "gaussian",
                                 [KDELB_KERNEL_RATIONAL_QUADRATIC] = "rational",
                                 [KDELB_KERNEL_STUDENT] = "student",
                                 [KDELB_KERNEL_MATERN] = "matern"};
    for (kdelb_family family = KDELB_KERNEL_GAUSSIAN; family <= KDELB_KERNEL_MATERN; family++) {
        if (strcmp(name, names[family]) == 0) {
            return family;
        }
    }
    stop("KERNEL is '%s', but it must be gaussian, rational, student or matern", name);
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        stop("usage: hardness_map N DIMENSION KERNEL SHAPE OUT.svg");
    }
    question asked = {.points = whole_argument("N", argv[1], 2, 1e18)};
    const size_t dim = whole_argument("DIMENSION", argv[2], 2, 256);
    asked.family = family_named(argv[3]);
    asked.shape = real_argument("SHAPE", argv[4], 0, 100);

    printf("    scale  dimension  easy below bits  hard from bits\n");
    curves by_scale;
    curves by_dimension;
    double top = 0;
    for (size_t at = 0; at < SAMPLES; at++) {
        const double log_scale = LEAST_LOG_SCALE + (double)at;
        add_sample(&by_scale, at, log_scale, borders_at(asked, exp2(log_scale), dim), asked.points);
        top = fmax(top, by_scale.hard[at]);
    }
    for (size_t at = 0; at < SAMPLES; at++) {
        const size_t lower = 1 + (dim - 1) * at / (SAMPLES - 1);
        add_sample(&by_dimension, at, (double)lower, borders_at(asked, 1, lower), asked.points);
        top = fmax(top, by_dimension.hard[at]);
    }
    char across[64];
    char caption[200];
    (void)snprintf(across, sizeof across, "log2 B, in %zu dimensions", dim);
    (void)snprintf(caption, sizeof caption,
                   asked.family == KDELB_KERNEL_GAUSSIAN ? "n = %.3g, %s. " OVERLAP
                                                         : "n = %.3g, %s %g. " OVERLAP,
                   (double)asked.points, argv[3], asked.shape);
    const panel panels[] = {make_panel(&by_scale, across, ceil(top + 1)),
                            make_panel(&by_dimension, "dimension, at B = 1", ceil(top + 1))};
    plot_write(&(plot){"The accuracy at which KDE becomes hard", caption, panels, 2, 2}, argv[5]);
    printf("wrote %s\n", argv[5]);
    return EXIT_SUCCESS;
}
