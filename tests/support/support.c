#include "tests/support/support.h"

enum {
    MOST_SCRATCH = 1 << 16,
    CLUSTERS = 5
};

static struct {
    kdelb_array array;
    kdelb_kernel *kernel;
    kdelb_context *context;
} held[MOST_SCRATCH];
static size_t held_count;

const kernel_choice EVERY_KERNEL[KERNEL_CHOICES] = {
    {KDELB_KERNEL_GAUSSIAN, 0},
    {KDELB_KERNEL_RATIONAL_QUADRATIC, 1},
    {KDELB_KERNEL_RATIONAL_QUADRATIC, 2.5},
    {KDELB_KERNEL_RATIONAL_QUADRATIC, 0.3},
    {KDELB_KERNEL_STUDENT, 2},
    {KDELB_KERNEL_STUDENT, 0.5},
    {KDELB_KERNEL_STUDENT, 1.7},
    {KDELB_KERNEL_STUDENT, 0.3},
    {KDELB_KERNEL_MATERN, 0.5},
    {KDELB_KERNEL_MATERN, 1.5},
    {KDELB_KERNEL_MATERN, 2.5},
    {KDELB_KERNEL_POLYWEIGHT, 0},
    {KDELB_KERNEL_POLYWEIGHT, 1},
    {KDELB_KERNEL_POLYWEIGHT, 0.4},
    {KDELB_KERNEL_POLYWEIGHT, 3.3},
    {KDELB_KERNEL_LAPLACIAN, 0},
    {KDELB_KERNEL_EXP_DOT, 0},
};

void check_status(kdelb_status status, kdelb_status expected, const char *words, const char *file,
                  int line)
{
    if (status != expected || !strstr(kdelb_last_error(), words)) {
        print_error("expected %s \"%s\", got %s \"%s\"\n", kdelb_status_name(expected), words,
                    kdelb_status_name(status), kdelb_last_error());
        _fail(file, line);
    }
}

void check_near(double value, double expected, double tolerance, const char *file, int line)
{
    if (value != expected && !(fabs(value - expected) <= tolerance && isfinite(expected))) {
        print_error("%.17g is not within %g of %.17g\n", value, tolerance, expected);
        _fail(file, line);
    }
}

static size_t next_slot(void)
{
    assert_true(held_count < MOST_SCRATCH);
    return held_count++;
}

kdelb_array scratch_array(kdelb_type type, size_t rows, size_t cols, size_t bits)
{
    kdelb_array *array = &held[next_slot()].array;
    assert_ok(kdelb_array_new(type, rows, cols, bits, array));
    return *array;
}

double *scratch(size_t count)
{
    return scratch_array(KDELB_F64, count, 1, 0).data;
}

kdelb_kernel *scratch_kernel(kdelb_family family, double scale, double shape)
{
    kdelb_kernel **kernel = &held[next_slot()].kernel;
    assert_ok(kdelb_kernel_new(family, scale, shape, kernel));
    return *kernel;
}

kdelb_context *scratch_context(kdelb_context_options options)
{
    kdelb_context **context = &held[next_slot()].context;
    options.size = sizeof options;
    assert_ok(kdelb_context_new(&options, context));
    return *context;
}

int free_scratch(void **state)
{
    (void)state;
    for (size_t i = 0; i < held_count; i++) {
        kdelb_array_free(held[i].array);
        kdelb_kernel_free(held[i].kernel);
        kdelb_context_free(held[i].context);
    }
    memset(held, 0, held_count * sizeof *held);
    held_count = 0;
    return 0;
}

/* SplitMix64. */
double uniform(uint64_t *seed)
{
    uint64_t bits = *seed += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return ((double)((bits ^ bits >> 31) >> 11) + 0.5) * 0x1p-53;
}

double normal(uint64_t *seed)
{
    const double radius = sqrt(-2 * log(uniform(seed)));
    return radius * sin(2 * M_PI * uniform(seed));
}

/* `along` is shared by a point's coordinates. */
static double make_coordinate(cloud shape, size_t row, size_t axis, double along, uint64_t *seed)
{
    const size_t cluster = (size_t)(along * CLUSTERS);
    uint64_t layout = cluster * 1000003 + axis;
    switch (shape) {
    case CLOUD_UNIFORM:
        return 3.4 * uniform(seed) - 1.7;
    case CLOUD_CLUSTERED:
        return normal(&layout) + 0.05 * (double)(cluster + 1) * normal(seed);
    case CLOUD_HEAVY_TAILED:
        return normal(seed) / sqrt(-log(along));
    case CLOUD_CURVE:
        return 1.4 * sin(2 * along * (double)(axis % 5 + 1) + (double)axis);
    case CLOUD_CLUMP:
        return 0.37 + 1e-4 * normal(seed);
    case CLOUD_DUPLICATES:
        return 0.37;
    case CLOUD_OUTLIER:
        return row == 1 ? 1e9 : normal(seed);
    case CLOUD_LATTICE:
        return floor(4 * uniform(seed)) - 1;
    default:
        return normal(seed);
    }
}

kdelb_array make_points(cloud shape, size_t count, size_t dim, double offset, uint64_t *seed)
{
    const kdelb_array points = scratch_array(KDELB_F64, count, dim, 0);
    for (size_t row = 0; row < count; row++) {
        const double along = uniform(seed);
        for (size_t axis = 0; axis < dim; axis++) {
            values_of(points)[row * dim + axis] =
                offset + make_coordinate(shape, row, axis, along, seed);
        }
    }
    return points;
}

kdelb_array make_weights(weighting kind, size_t count, size_t columns, uint64_t *seed)
{
    if (kind == WEIGHTS_NONE) {
        return kdelb_none();
    }
    const kdelb_array weights = scratch_array(KDELB_F64, count, columns, 0);
    for (size_t col = 0; col < columns; col++) {
        const size_t chosen = (size_t)(uniform(seed) * (double)count);
        const double size = pow(1e7, (double)col - 1);
        for (size_t row = 0; row < count; row++) {
            values_of(weights)[row * columns + col] =
                size * (kind == WEIGHTS_POSITIVE       ? uniform(seed)
                        : kind == WEIGHTS_HEAVY_TAILED ? pow(uniform(seed), -3)
                        : kind == WEIGHTS_SINGLE       ? row == chosen
                                                       : normal(seed));
        }
    }
    return weights;
}

static size_t share_start(size_t rows, size_t rank, size_t ranks)
{
    return ranks >= 3 && rank == 1 ? 0 : rows * rank * rank / (ranks * ranks);
}

void *row_start(kdelb_array array, size_t row)
{
    const size_t size = array.type == KDELB_MPFR  ? sizeof(mpfr_t)
                        : array.type == KDELB_MPQ ? sizeof(mpq_t)
                        : array.type == KDELB_F32 ? sizeof(float)
                                                  : sizeof(double);
    return row > 0 ? (char *)array.data + row * array.cols * size : array.data;
}

kdelb_array share_of(kdelb_array whole, size_t rank, size_t ranks)
{
    const size_t first = share_start(whole.rows, rank, ranks);
    return kdelb_view(whole.type, row_start(whole, first),
                      share_start(whole.rows, rank + 1, ranks) - first, whole.cols);
}

size_t effort(size_t rounds)
{
    const char *factor = getenv("KDELB_TEST_EFFORT");
    return (size_t)ceil((double)rounds * (factor ? strtod(factor, NULL) : 1));
}
