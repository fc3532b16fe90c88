#include "src/kernel/rounded_points.h"

#include "lib/call/memory.h"
#include "lib/exact/reals.h"

enum {
    /* Of the guard bits, the most that a pair's geometry may spend. */
    MOST_LOST_BITS = 20
};

kdelb_status rounded_points_new(scope *call, size_t count, size_t dim, size_t bits,
                                rounded_points *out)
{
    out->dim = dim;
    TRY(reals_new(call, size_product(count, dim), bits, &out->coordinates));
    ALLOCATE(call, out->bounds, count);
    return KDELB_OK;
}

void rounded_points_set(const rounded_points *points, size_t index, interval *coordinates)
{
    point_bounds bounds = {-MODEST_EXPONENT, -HUGE_EXPONENT};
    for (size_t axis = 0; axis < points->dim; axis++) {
        interval *x = &coordinates[axis];
        const long size = interval_exponent(x);
        mpfr_set(&points->coordinates[index * points->dim + axis], x->low, MPFR_RNDN);
        mpfr_sub(x->spare, x->high, x->low, MPFR_RNDU);
        if (size != -HUGE_EXPONENT && (size > MODEST_EXPONENT || size < -MODEST_EXPONENT)) {
            bounds.error = HUGE_EXPONENT;
        } else if (!mpfr_zero_p(x->spare)) {
            bounds.error = long_max(bounds.error, mpfr_get_exp(x->spare));
        }
        bounds.size = long_max(bounds.size, size);
    }
    points->bounds[index] = bounds;
}

/* Sums the axes' terms to nearest, and returns whether any step rounded. */
static bool sum_terms(geometry kind, mpfr_srcptr x, mpfr_srcptr y, size_t dim, mpfr_ptr sum,
                      mpfr_ptr scratch)
{
    int rounding = 0;
    for (size_t axis = 0; axis < dim; axis++) {
        mpfr_ptr term = axis == 0 ? sum : scratch;
        if (kind == GEOMETRY_DOT) {
            rounding |= mpfr_mul(term, &x[axis], &y[axis], MPFR_RNDN);
        } else {
            rounding |= mpfr_sub(term, &x[axis], &y[axis], MPFR_RNDN);
            rounding |= (kind == GEOMETRY_MANHATTAN ? mpfr_abs : mpfr_sqr)(term, term, MPFR_RNDN);
        }
        if (axis > 0) {
            rounding |= mpfr_add(sum, sum, term, MPFR_RNDN);
        }
    }
    return rounding != 0;
}

bool rounded_points_measure(geometry kind, const rounded_points *target,
                            const rounded_points *sources, size_t source, interval *out,
                            interval *apart, interval *scratch)
{
    const size_t dim = sources->dim;
    const point_bounds own = target->bounds[0];
    const point_bounds other = sources->bounds[source];
    const long error = long_max(own.error, other.error);
    const bool are_exact = error == -HUGE_EXPONENT;
    if (error == HUGE_EXPONENT || (apart && !are_exact)) {
        return false;
    }
    mpfr_srcptr x = target->coordinates;
    mpfr_srcptr y = sources->coordinates + source * dim;
    for (size_t axis = 0; apart && axis < dim; axis++) {
        apart[axis].is_undefined = false;
        mpfr_sub(apart[axis].low, &x[axis], &y[axis], MPFR_RNDD);
        mpfr_sub(apart[axis].high, &x[axis], &y[axis], MPFR_RNDU);
    }
    mpfr_ptr sum = scratch->low;
    if (!sum_terms(kind, x, y, dim, sum, scratch->spare) && are_exact) {
        interval_set_mpfr(out, sum);
        return true;
    }
    /* With d axes, the sum is within d + 3 <= 2^log_dim roundings of the terms' total size. */
    const long log_dim = 64 - __builtin_clzl(dim + 2);
    const long bits = mpfr_get_prec(sum);
    if (kind == GEOMETRY_DOT) {
        const long rounded = own.size + other.size + log_dim - bits;
        const long moved = long_max(own.size + other.error, other.size + own.error) + 1;
        interval_set_about(out, sum, long_max(rounded, moved) + log_dim + 2);
        return true;
    }
    if (mpfr_zero_p(sum)) {
        return false;
    }
    /* Each difference is within e = 2^(error + 1). That moves a 1-norm by d e, and a squared
     * distance s by at most 3 e sqrt(d s), since the test below keeps d e^2 under s. */
    const long size = mpfr_get_exp(sum);
    const long moved =
        error + 1 + (kind == GEOMETRY_MANHATTAN ? log_dim : 2 + (log_dim + size) / 2 + 1);
    if (moved > size - bits + log_dim + MOST_LOST_BITS) {
        return false;
    }
    interval_set_about(out, sum, long_max(size + log_dim + 1 - bits, moved) + 1);
    return true;
}
