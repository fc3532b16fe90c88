/* The error bound. Write t for pi times the frequency in cycles per cell, s for the width and w for
 * the order. The Gaussian's transform is G = s sqrt(2 pi) exp(-2 s^2 t^2), and the spline's is
 * S = (sin t / t)^w. The taps sample the function whose transform is G P, where P = exp(w t^2 / 3)
 * Q and Q is the power series of exp(-w t^2 / 3) / S^2, cut after TERMS terms; all are positive.
 *
 * By Poisson's formula the computed kernel is the inverse transform of G P F_x F_y, where F is S
 * plus its aliases, which are at most S a(t) in all. Also |F| <= 1, since the spline's weights are
 * positive and add to 1. So the error is at most the integral of G times
 *
 *     (1 - P S^2) + (1 + a)^2 - 1   for |t| <= pi / 2,   and   P + 1   beyond.
 *
 * G falls and both factors rise, so a sum over steps bounds the integral from above. */
#include "src/kde/engines/grid/window.h"

#include <math.h>
#include <string.h>

#include "lib/numeric/rounding.h"

enum {
    STEPS_PER_DEVIATION = 24,
    DEVIATIONS = 14
};

/* The slope of a unit Gaussian peaks at exp(-1/2). */
static const double INVERSE_STEEPNESS = 1.6487212707001282;
/* Any point inside the series' radius, which is pi, bounds its tail. */
static const double TAIL_POINT = 2.4;

/* Coefficients of Q in t^2, from ln(t / sin t) = sum of zeta(2n) (t / pi)^(2n) / n. */
static void correction_series(size_t order, double series[TERMS])
{
    /* z[n] = zeta(2n) / pi^(2n) satisfies (n + 1/2) z[n] = sum of z[k] z[n - k]. */
    double zeta[TERMS] = {0, 1.0 / 6};
    series[0] = 1;
    series[1] = 0;
    for (int n = 2; n < TERMS; n++) {
        for (int k = 1; k < n; k++) {
            zeta[n] += zeta[k] * zeta[n - k] / (n + 0.5);
        }
        series[n] = 0;
        for (int k = 2; k <= n; k++) {
            series[n] += 2 * (double)order * zeta[k] * series[n - k] / n;
        }
    }
}

/* Of the Gaussian whose transform is G exp(w t^2 / 3), but for a constant. */
static double narrowed_variance(const window *shape)
{
    return shape->width * shape->width - (double)shape->order / 6;
}

static double whole_power(double base, size_t exponent)
{
    double power = 1;
    for (; exponent > 0; exponent /= 2) {
        power *= exponent % 2 ? base : 1;
        base *= base;
    }
    return power;
}

/* The sum over a != 0 of |t / (t + a pi)|^w. */
static double aliases(size_t order, double t)
{
    return whole_power(t / (M_PI - t), order) + whole_power(t / (M_PI + t), order) +
           3 * whole_power(t / (1.5 * M_PI), order);
}

static double proved_error(const window *shape)
{
    const double order = (double)shape->order;
    const double variance = narrowed_variance(shape);
    const double step = 1 / (2 * sqrt(variance) * STEPS_PER_DEVIATION);
    const double whole_series = whole_power(TAIL_POINT / sin(TAIL_POINT), 2 * shape->order) *
                                exp(-order * TAIL_POINT * TAIL_POINT / 3);
    double total = 0;
    double term = 0;
    for (int i = 0; i < DEVIATIONS * STEPS_PER_DEVIATION; i++) {
        const double start = i * step;
        const double end = start + step;
        const double inside = lesser(end, M_PI / 2);
        const double alias = aliases(shape->order, inside);
        double factor = whole_series * whole_power(inside / TAIL_POINT, (size_t)2 * TERMS) +
                        alias * (2 + alias);
        if (end > M_PI / 2) {
            double correction = 0;
            for (int k = TERMS; k-- > 0;) {
                correction = correction * end * end + shape->series[k];
            }
            factor =
                greater(start < M_PI / 2 ? factor : 0, exp(order * end * end / 3) * correction + 1);
        }
        const double slope =
            shape->has_slope ? greater(2 * shape->width * end * INVERSE_STEEPNESS, 1) : 1;
        term = exp(-2 * shape->width * shape->width * start * start) * factor * slope;
        total += term;
    }
    /* From here on each step is under two thirds of the last. */
    return (total + 2 * term) * step * 2 * shape->width * sqrt(2 / M_PI) * BOUND_SLACK;
}

double window_width_guess(size_t order, double error, bool has_slope)
{
    /* The nearest aliases give about 4 (w - 1)!! / (2 pi s - sqrt w)^w. */
    double moment = has_slope ? 8 * sqrt((double)order) : 4;
    for (size_t factor = 3; factor < order; factor += 2) {
        moment *= (double)factor;
    }
    const double for_aliases =
        (pow(moment / error, 1 / (double)order) + 0.6 * sqrt((double)order)) / (2 * M_PI);
    const double for_band = sqrt(2 * log(1 / error)) / M_PI;
    return greater(for_aliases, sqrt(for_band * for_band + (double)order / 6));
}

window window_within(size_t order, double error, bool has_slope)
{
    window shape = {.order = order,
                    .width = window_width_guess(order, error, has_slope),
                    .has_slope = has_slope};
    correction_series(order, shape.series);
    for (;;) {
        shape.error = proved_error(&shape);
        if (shape.error <= error) {
            return shape;
        }
        shape.width *= 1.005 * pow(shape.error / error, 1 / ((double)order + 1));
    }
}

/* Multiplying the transform by t^2 takes -1/4 of the second derivative, and a Gaussian's
 * derivatives are Hermite polynomials. With `majorant`, every term counts by its size. */
static double tap_at(const window *shape, double offset, bool is_slope, bool majorant)
{
    const double variance = narrowed_variance(shape);
    const double deviation = sqrt(variance);
    const double x = offset / deviation;
    const double sign = majorant ? 1 : -1;
    double previous = 0;
    double hermite = 1;
    double scale = 1;
    double sum = 0;
    for (int degree = 0; degree < 2 * TERMS; degree++) {
        if (degree % 2 == is_slope) {
            sum += shape->series[degree / 2] * scale * hermite;
            scale *= sign / (4 * variance);
        }
        const double next = x * hermite + sign * degree * previous;
        previous = hermite;
        hermite = next;
    }
    const double gain = is_slope ? sign * INVERSE_STEEPNESS * shape->width / deviation : 1;
    return gain * sum * shape->width / deviation * exp(-x * x / 2);
}

double window_tap(const window *shape, double offset, bool is_slope)
{
    return tap_at(shape, offset, is_slope, false);
}

double window_tap_bound(const window *shape, double offset)
{
    const double plain = tap_at(shape, offset, false, true);
    return shape->has_slope ? greater(plain, tap_at(shape, offset, true, true)) : plain;
}

/* The bound is a Gaussian times a polynomial of degree below 2 TERMS with positive coefficients, so
 * it falls from sqrt(2 TERMS) deviations on. */
size_t window_reach(const window *shape, double size)
{
    size_t reach = (size_t)ceil(sqrt(2 * TERMS * narrowed_variance(shape)));
    while (window_tap_bound(shape, (double)reach + 1) > size) {
        reach++;
    }
    while (reach > 0 && window_tap_bound(shape, (double)reach) <= size) {
        reach--;
    }
    return reach;
}

/* The Cox-de Boor recurrence, on polynomials in f - 1/2. It stays in whole numbers over a power of
 * two, which are exact, until the one division at the end. */
void window_coefficients(size_t order, double coefficients[MOST_ORDER][ORDER_ROOM])
{
    memset(coefficients, 0, MOST_ORDER * sizeof *coefficients);
    coefficients[0][0] = 1;
    double factorial = 1;
    for (size_t degree = 1; degree < order; degree++) {
        factorial *= (double)degree;
        for (size_t cell = degree + 1; cell-- > 0;) {
            for (size_t power = degree + 1; power-- > 0;) {
                const double left = cell ? coefficients[power][cell - 1] : 0;
                const double lower_left = cell && power ? coefficients[power - 1][cell - 1] : 0;
                const double lower = power ? coefficients[power - 1][cell] : 0;
                coefficients[power][cell] = ((double)(degree - cell) + 0.5) * left + lower_left +
                                            ((double)cell + 0.5) * coefficients[power][cell] -
                                            lower;
            }
        }
    }
    for (size_t power = 0; power < order; power++) {
        for (size_t cell = 0; cell < order; cell++) {
            coefficients[power][cell] /= factorial;
        }
    }
}
