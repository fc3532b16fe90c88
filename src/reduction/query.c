#include "src/reduction/query.h"

#include <float.h>

#include "lib/array/element.h"
#include "lib/array/owned.h"
#include "lib/call/memory.h"
#include "src/kde/handle.h"

enum {
    /* A sum of n terms is at most n, so with this many bits beyond the tolerance its rounding takes
     * a negligible share of it. */
    DOUBLE_SPARE_BITS = 8,
    MPFR_SPARE_BITS = 24
};

bool query_fits_double(double log2_eps)
{
    return log2_eps >= DOUBLE_SPARE_BITS - DBL_MANT_DIG;
}

size_t query_sum_bits(double log2_eps)
{
    return (size_t)greater(ceil(-log2_eps) + MPFR_SPARE_BITS, 64);
}

kdelb_status query_prepare(scope *call, oracle_link *link, kdelb_type type, size_t coordinate_bits,
                           bool has_offset)
{
    const whole_points *points = link->points;
    const size_t dim = points->x.dim + has_offset;
    if (type == KDELB_MPFR &&
        call->root->caller_least_exponent > -2 * (long)query_sum_bits(link->log2_eps)) {
        return FAIL(call, KDELB_ERROR_RANGE,
                    "MPFR's exponent range is too narrow for a tolerance of 2^%.0f",
                    link->log2_eps);
    }
    TRY(array_allocate(call, type, points->y.count, dim, coordinate_bits, &link->sources));
    TRY(array_allocate(call, type, points->x.count, dim, coordinate_bits, &link->targets));
    return array_allocate(call, type, points->x.count, 1, query_sum_bits(link->log2_eps),
                          &link->sums);
}

double query_seconds(const oracle_link *link)
{
    const double sources = (double)link->sources.rows;
    const double targets = (double)link->targets.rows;
    const double per_element = link->sums.type == KDELB_F64 ? 2e-9 : 100e-9;
    return 2e-9 * sources * targets +
           per_element * (sources + targets) * (double)link->sources.cols;
}

/* `multiples` holds stretch times 0, 1, ..., and last the value for an extra axis. */
static void set_points(lattice_points points, kdelb_array multiples, size_t extra, kdelb_array out)
{
    for (size_t row = 0; row < out.rows; row++) {
        for (size_t axis = 0; axis < out.cols; axis++) {
            const size_t from =
                axis < points.dim ? (size_t)points.coordinates[axis * points.count + row] : extra;
            const size_t to = row * out.cols + axis;
            if (out.type == KDELB_F64) {
                ((double *)out.data)[to] = ((const double *)multiples.data)[from];
            } else {
                mpfr_set((mpfr_ptr)out.data + to, (mpfr_srcptr)multiples.data + from, MPFR_RNDN);
            }
        }
    }
}

static kdelb_status scale_points(scope *call, const oracle_link *link, mpfr_srcptr stretch,
                                 mpfr_srcptr offset)
{
    const size_t count = (size_t)link->points->greatest + 1;
    const size_t bits = element_bits(link->sources, 0, 0);
    kdelb_array multiples;
    kdelb_array product;
    TRY(array_allocate(call, link->sources.type, count + 1, 1, bits, &multiples));
    TRY(array_allocate(call, KDELB_MPFR, 1, 1, bits, &product));
    for (size_t k = 0; k < count; k++) {
        mpfr_mul_ui(product.data, stretch, k, MPFR_RNDN);
        TRY(element_write(call, "a point", multiples, k, 0, product.data));
    }
    TRY(element_write(call, "an offset", multiples, count, 0, offset));
    set_points(link->points->y, multiples, 0, link->sources);
    set_points(link->points->x, multiples, count, link->targets);
    return KDELB_OK;
}

static kdelb_status ask_library(scope *call, const oracle_link *link)
{
    /* A tolerance too fine for a double gives way to the default of the sums' type, finer still.
     * The rest of a double's tolerance is for the 4 ulp that a result may add. */
    const double eps = link->log2_eps > DBL_MIN_EXP ? exp2(link->log2_eps) : 0;
    const kdelb_kde_options options = {.eps = eps * (1 - 0x1p-4)};
    kde_oracle oracle;
    TRY(oracle_new(call, link->kernel, kdelb_none(), "y", link->sources, kdelb_none(), &options,
                   &oracle));
    return oracle_answer(
        call, &oracle,
        (kde_query){.targets_name = "x", .targets = link->targets, .out = link->sums});
}

/* An entry that the oracle leaves alone stays NaN, and so is noticed. */
static kdelb_status ask_caller(scope *call, const oracle_link *link)
{
    MPFR_DECL_INIT(value, 2);
    mpfr_set_nan(value);
    for (size_t row = 0; row < link->sums.rows; row++) {
        TRY(element_write(call, "out", link->sums, row, 0, value));
    }
    const oracle_link views = *link;
    const int code = link->function(link->user, link->kernel, &views.sources, &views.targets,
                                    link->log2_eps, &views.sums);
    if (code != 0) {
        return FAIL(call, KDELB_ERROR_CALLBACK, "the oracle returned %d", code);
    }
    for (size_t row = 0; row < link->sums.rows; row++) {
        element_read(link->sums, row, 0, value);
        if (!mpfr_number_p(value)) {
            return FAIL(call, KDELB_ERROR_CALLBACK, "the oracle's sum for target %zu is not finite",
                        row);
        }
    }
    return KDELB_OK;
}

kdelb_status query_ask(scope *call, const oracle_link *link, mpfr_srcptr stretch,
                       mpfr_srcptr offset)
{
    const size_t mark = memory_mark(call);
    TRY(scale_points(call, link, stretch, offset));
    TRY(link->function ? ask_caller(call, link) : ask_library(call, link));
    memory_release(call, mark);
    return KDELB_OK;
}
