/* Kernels, sums, densities and closest pair at default tolerances, beside loops over all pairs. */
#include <stdbool.h>

#include "tests/bench/race.h"

enum {
    BITS = 200
};

typedef enum task {
    MATRIX,
    SUM,
    LOGARITHM,
    MEAN,
    GRADIENT,
    CLOSEST
} task;

typedef struct problem {
    kdelb_array x, y, weights, out, wide_out;
    double scale;
} problem;

static double squared_distance(const problem *p, size_t i, size_t j)
{
    double total = 0;
    for (size_t axis = 0; axis < p->x.cols; axis++) {
        const double gap = ((double *)p->x.data)[i * p->x.cols + axis] -
                           ((double *)p->y.data)[j * p->x.cols + axis];
        total += gap * gap;
    }
    return total;
}

/* A logarithm or a mean is shifted by the row's nearest source, as any careful program's is. */
static inline __attribute__((always_inline)) void plain(const problem *p, task wanted)
{
    const size_t dim = p->x.cols;
    const double *weights = p->weights.data;
    double *wide = p->wide_out.data;
    for (size_t i = 0; i < p->x.rows; i++) {
        double least = wanted == SUM || wanted == MATRIX || wanted == GRADIENT ? 0 : INFINITY;
        double sum = 0;
        double total = 0;
        for (size_t j = 0; j < p->y.rows && wanted != SUM && wanted != MATRIX && wanted != GRADIENT;
             j++) {
            wide[j] = squared_distance(p, i, j);
            least = wide[j] < least ? wide[j] : least;
        }
        for (size_t j = 0; j < p->y.rows && wanted != CLOSEST; j++) {
            const bool is_shifted = wanted == LOGARITHM || wanted == MEAN;
            const double value =
                exp(p->scale * (least - (is_shifted ? wide[j] : squared_distance(p, i, j))));
            sum += weights[j] * value;
            total += value;
            if (wanted == MATRIX) {
                wide[i * p->y.rows + j] = value;
            }
            for (size_t axis = 0; wanted == GRADIENT && axis < dim; axis++) {
                wide[i * dim + axis] +=
                    weights[j] * value *
                    (((double *)p->y.data)[j * dim + axis] - ((double *)p->x.data)[i * dim + axis]);
            }
        }
        ((double *)p->out.data)[i] = wanted == LOGARITHM ? log(sum) - p->scale * least
                                     : wanted == MEAN    ? sum / total
                                                         : sum + least;
    }
}

static void plain_precise(const problem *p, kdelb_array out, bool is_matrix)
{
    const size_t dim = p->x.cols;
    MPFR_DECL_INIT(gap, BITS + 20);
    MPFR_DECL_INIT(term, BITS + 20);
    for (size_t at = 0; at < p->x.rows * p->y.rows; at++) {
        mpfr_set_zero(term, 1);
        for (size_t axis = 0; axis < dim; axis++) {
            mpfr_set_d(gap, ((double *)p->x.data)[at / p->y.rows * dim + axis], MPFR_RNDN);
            mpfr_sub_d(gap, gap, ((double *)p->y.data)[at % p->y.rows * dim + axis], MPFR_RNDN);
            mpfr_fma(term, gap, gap, term, MPFR_RNDN);
        }
        mpfr_mul_d(term, term, -p->scale, MPFR_RNDN);
        mpfr_exp(term, term, MPFR_RNDN);
        mpfr_ptr result = (mpfr_ptr)out.data + (is_matrix ? at : at / p->y.rows);
        mpfr_add(result, result, term, MPFR_RNDN);
    }
}

static size_t pick_by_weight(const double *cumulative, size_t count)
{
    const double level = drand48() * cumulative[count - 1];
    size_t low = 0;
    for (size_t high = count - 1; low < high;) {
        const size_t middle = (low + high) / 2;
        *(cumulative[middle] < level ? &low : &high) = middle + (cumulative[middle] < level);
    }
    return low;
}

static void plain_draws(const problem *p, kdelb_array out)
{
    double total = 0;
    for (size_t j = 0; j < p->y.rows; j++) {
        ((double *)p->wide_out.data)[j] = total += ((double *)p->weights.data)[j];
    }
    for (size_t row = 0; row < out.rows; row++) {
        const double *point =
            (double *)p->y.data + pick_by_weight(p->wide_out.data, p->y.rows) * out.cols;
        for (size_t axis = 0; axis < out.cols; axis++) {
            ((double *)out.data)[row * out.cols + axis] = point[axis] + p->scale * plain_normal();
        }
    }
}

static kdelb_status density_new(const problem *p, kdelb_density **density)
{
    const double variance = 0.5 / p->scale;
    const kdelb_density_options options = {.size = sizeof options,
                                           .covariance = kdelb_f64(&variance, 1, 1)};
    return kdelb_density_new(NULL, p->y, p->weights, &options, density);
}

static kdelb_status density_once(const problem *p)
{
    kdelb_density *density = NULL;
    kdelb_status status = density_new(p, &density);
    status = status ? status : kdelb_density_logpdf(density, p->x, p->out);
    kdelb_density_free(density);
    return status;
}

static void race_sums(const problem *p, const kdelb_kernel *kernel, const char *name)
{
    const kdelb_kde_options as_log = {.size = sizeof as_log, .output = KDELB_OUTPUT_LOG};
    const kdelb_kde_options as_mean = {.size = sizeof as_mean, .output = KDELB_OUTPUT_MEAN};
    const kdelb_array x = converted(p->x, KDELB_F32, 0);
    const kdelb_array y = converted(p->y, KDELB_F32, 0);
    const kdelb_array narrow = converted(p->out, KDELB_F32, 0);
    RACE(kdelb_kde_sum(NULL, kernel, p->y, p->weights, p->x, NULL, p->out, NULL), plain(p, SUM),
         "sum, %s", name);
    RACE(kdelb_kde_sum(NULL, kernel, by_columns(y), p->weights, by_columns(x), NULL, narrow, NULL),
         plain(p, SUM), "sum by columns in F32, %s", name);
    RACE(kdelb_kde_sum(NULL, kernel, p->y, p->weights, p->x, &as_log, p->out, NULL),
         plain(p, LOGARITHM), "log, %s", name);
    RACE(kdelb_kde_sum(NULL, kernel, p->y, p->weights, p->x, &as_mean, p->out, NULL),
         plain(p, MEAN), "mean, %s", name);

    RACE(kdelb_closest_pair(NULL, KDELB_METRIC_SQUARED_EUCLIDEAN, p->x, p->y, NULL, NULL,
                            kdelb_none()),
         plain(p, CLOSEST), "closest pair, %s", name);

    kdelb_kde *kde = NULL;
    check(kdelb_kde_new(NULL, kernel, p->y, p->weights, NULL, &kde));
    RACE(kdelb_kde_apply(kde, p->weights, p->x, p->out, NULL), plain(p, SUM), "apply, %s", name);
    RACE(kdelb_kde_gradient(kde, p->x, kdelb_f64(p->wide_out.data, p->x.rows, p->x.cols), NULL),
         plain(p, GRADIENT), "gradient, %s", name);
    if (p->x.rows == p->y.rows) {
        RACE(kdelb_kde_leave_one_out(kde, p->out, NULL), plain(p, SUM), "leave one out, %s", name);
    }
    kdelb_kde_free(kde);
}

static void race(size_t targets, size_t sources, size_t dim, double scale)
{
    char name[80];
    (void)snprintf(name, sizeof name, "%zu by %zu, d = %zu, scale %g", targets, sources, dim,
                   scale);
    problem p = {normal_array(targets, dim),
                 normal_array(sources, dim),
                 normal_array(sources, 1),
                 new_array(KDELB_F64, targets, 1, 0),
                 new_array(KDELB_F64, targets, sources + dim, 0),
                 scale};
    for (size_t j = 0; j < sources; j++) {
        ((double *)p.weights.data)[j] = drand48();
    }
    kdelb_kernel *kernel = NULL;
    check(kdelb_kernel_new(KDELB_KERNEL_GAUSSIAN, scale, 0, &kernel));
    race_sums(&p, kernel, name);
    RACE(kdelb_kernel_matrix(NULL, kernel, p.x, p.y, kdelb_f64(p.wide_out.data, targets, sources)),
         plain(&p, MATRIX), "matrix, %s", name);
    if (targets * sources * dim < 100000) {
        const kdelb_array sums = new_array(KDELB_MPFR, targets, 1, BITS);
        const kdelb_array matrix = new_array(KDELB_MPFR, targets, sources, BITS);
        RACE(kdelb_kde_sum(NULL, kernel, p.y, kdelb_none(), p.x, NULL, sums, NULL),
             plain_precise(&p, sums, false), "sum in MPFR, %s", name);
        RACE(kdelb_kernel_matrix(NULL, kernel, p.x, p.y, matrix), plain_precise(&p, matrix, true),
             "matrix in MPFR, %s", name);
    }
    kdelb_density *density = NULL;
    check(density_new(&p, &density));
    RACE(kdelb_density_logpdf(density, p.x, p.out), plain(&p, LOGARITHM), "log density, %s", name);
    if (targets >= sources) {
        RACE(density_once(&p), plain(&p, LOGARITHM), "new density and its log, %s", name);
    }
    const kdelb_array draws = new_array(KDELB_F64, targets + sources, dim, 0);
    RACE(kdelb_density_draw(density, 1, draws), plain_draws(&p, draws), "draws, %s", name);
    kdelb_density_free(density);
    kdelb_kernel_free(kernel);
}

int main(void)
{
    race(40, 40, 2, 0.7);
    race(1, 20000, 3, 2);
    race(20000, 3, 3, 2);
    race(20000, 12, 3, 2);
    race(1500, 1500, 1, 3000);
    race(1500, 1500, 5, 40);
    race(30, 30, 50, 0.01);
    race(300, 300, 200, 5);
    return 0;
}
