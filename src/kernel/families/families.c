#include "src/kernel/families/families.h"

const char *check_positive_shape(double shape)
{
    return shape > 0 && shape <= GREATEST_SHAPE ? NULL : "one above 0 and at most 1e6";
}

bool is_analytic_everywhere(double shape, twofold u)
{
    (void)shape;
    (void)u;
    return true;
}

void binomial_series(const interval *base, double direction, const interval *exponent, size_t count,
                     interval *coefficients, interval *scratch)
{
    for (size_t j = 1; j < count; j++) {
        interval_add_double(scratch, exponent, 1 - (double)j);
        interval_divide_double(scratch, scratch, direction * (double)j);
        interval_divide(scratch, scratch, base);
        interval_multiply(&coefficients[j], &coefficients[j - 1], scratch);
    }
}

void apply_cauchy_bound(double greatest, double radius, size_t count, line_bound *bounds)
{
    const double ratio = 1 / radius;
    double size = greatest * BOUND_SLACK;
    for (size_t order = 1; radius > 0 && order < count; order++) {
        size *= ratio;
        bounds[order] = size < bounds[order].size ? (line_bound){size, ratio} : bounds[order];
    }
}

kdelb_status kernel_tabulate_exp(scope *call, const kdelb_kernel *kernel, size_t bits, double uses,
                                 const exp_table **out)
{
    const bool is_needed = !kernel->custom && (!kernel->family->takes_power ||
                                               !interval_power_is_quick(kernel->shape));
    return exp_table_new(call, bits, is_needed ? uses : 0, out);
}

void set_smooth_tau_bound(double power, size_t max_distance, interval *out)
{
    interval_set_integer(out, 1);
    interval_exp(out, out);
    interval_multiply_double(out, out, 7);
    interval_power(out, out, 2 * (double)max_distance);
    interval_power(out, out, power);
}

void set_log_gaussian_volume(size_t dim, interval *out)
{
    interval_set_pi(out);
    interval_log(out, out);
    interval_multiply_double(out, out, (double)dim / 2);
}

void add_log_gamma(interval *total, double sign, double first, double second, interval *scratch)
{
    interval_set_double(scratch, first);
    interval_add_double(scratch, scratch, second);
    interval_log_gamma(scratch, scratch);
    interval_multiply_double(scratch, scratch, sign);
    interval_add(total, total, scratch);
}
