/* Bounds on a kernel over a range of distances, and on the effect of a misplaced point. */
#include "src/kernel/family.h"

double kernel_log_at(const kdelb_kernel *kernel, double r)
{
    const double u = kernel->family->geometry == GEOMETRY_MANHATTAN ? r : r * r;
    return twofold_value(kernel->family->logarithm(kernel, (twofold){u, 0}));
}

double kernel_at(const kdelb_kernel *kernel, double r)
{
    return exp(kernel_log_at(kernel, r));
}

double kernel_reach(const kdelb_kernel *kernel, double value)
{
    const double level = log(value);
    double near = 0x1p-32;
    double far = 0x1p32;
    if (kernel_log_at(kernel, far) > level) {
        return INFINITY;
    }
    while (far > 1.001 * near) {
        const double middle = sqrt(near * far);
        *(kernel_log_at(kernel, middle) > level ? &near : &far) = middle;
    }
    return far;
}

distance_range kernel_box_range(const kdelb_kernel *kernel, size_t dim, const double *least_a,
                                const double *greatest_a, const double *box_b)
{
    const bool is_manhattan = kernel->family->geometry == GEOMETRY_MANHATTAN;
    double least = 0;
    double greatest = 0;
    for (size_t axis = 0; axis < dim; axis++) {
        const double above = box_b[axis] - greatest_a[axis];
        const double below = least_a[axis] - box_b[dim + axis];
        const double gap = greater(greater(above, below), 0);
        const double across =
            greater(box_b[dim + axis] - least_a[axis], greatest_a[axis] - box_b[axis]);
        least += is_manhattan ? gap : gap * gap;
        greatest += is_manhattan ? across : across * across;
    }
    /* The margin includes the rounding of r^2 in kernel_log_at. */
    const double margin = (double)(dim + 8) * DOUBLE_ROUNDING;
    return (distance_range){(is_manhattan ? least : sqrt(least)) * kernel->stretch * (1 - margin),
                            (is_manhattan ? greatest : sqrt(greatest)) * kernel->stretch *
                                (1 + margin)};
}

/* ln(profile(u) |direction|), the size of the gradient but for a constant. */
static double log_slope_at(const kdelb_kernel *profile, double r)
{
    return kernel_log_at(profile, r) +
           (profile->family->geometry == GEOMETRY_MANHATTAN ? 0 : log(r));
}

bool kernel_slope_of(const kdelb_kernel *kernel, kernel_slope *out)
{
    derivative form;
    if (!kernel->family->derivative || !kernel->family->derivative(kernel->shape, &form)) {
        return false;
    }
    /* A peak at a cusp or an edge is a limit, so look just inside it. */
    const double steepest = greater(form.steepest, 1e-60) * (1 - 0x1p-40);
    const bool is_manhattan = kernel->family->geometry == GEOMETRY_MANHATTAN;
    *out = (kernel_slope){.profile = kernel_of(form.family, kernel->scale, form.shape),
                          .factor = is_manhattan ? form.factor : 2 * form.factor,
                          .divisor = form.divisor,
                          .steepest_radius = sqrt(steepest)};
    out->peak = exp(log_slope_at(&out->profile, out->steepest_radius));
    out->is_bounded = kernel_log_at(&out->profile, 1e-60) <= 0;
    out->steepness = out->factor * kernel->stretch * out->peak / out->divisor;
    return true;
}

double kernel_log_slope_beyond(const kernel_slope *slope, double r)
{
    return r > slope->steepest_radius ? log_slope_at(&slope->profile, r) - log(slope->peak) : 0;
}

pair_error kernel_drift_error(const kdelb_kernel *kernel, drift moved)
{
    const sensitivity *s = &kernel->sensitivity;
    const double shift =
        s->slope * (s->holder < 1 ? pow(moved.distance, s->holder) : moved.distance);
    return (pair_error){.fixed = shift + s->fixed_elasticity * moved.relative +
                                 (moved.square > 0 ? s->slope_in_u * moved.square : 0),
                        .growth = shift + s->elasticity * moved.relative};
}

pair_error pair_error_settled(pair_error first_order, double greatest_level)
{
    if (!(first_order.fixed + first_order.growth * greatest_level <= GREATEST_LOG_ERROR)) {
        return (pair_error){.fixed = INFINITY};
    }
    return (pair_error){LOG_ERROR_MARGIN * first_order.fixed, LOG_ERROR_MARGIN * first_order.growth,
                        first_order.floor};
}

/* Up to r = 1.2, and with drifts that are small, u = r^2 moves by under three times as much. */
double drift_edge_band(drift moved)
{
    const double band = 3 * (moved.distance + moved.relative) + moved.square;
    return band <= GREATEST_LOG_ERROR ? band : INFINITY;
}
