/* The choice of an expansion's form and degree, and its error analysis. */
#include "src/kernel/approximation/expansion.h"

#include "lib/call/memory.h"
#include "lib/vector/exp_polynomial.h"
#include "src/kernel/families/families.h"

enum {
    /* For each degree of a term: a variable on each side (five roundings) and its product, and two
     * each for the multinomial, the change to powers and the shift to a source. */
    ROUNDINGS_PER_DEGREE = 18,
    /* Centring and scaling both factors of each product in a norm, and the offset. */
    NORM_ROUNDINGS = 12
};

/* The share of the error for the whole series; the rest is for cutting it short, and rounding. */
static const double SERIES_SHARE = 1.0 / 32;
/* With exponents below this, no factor of a split form comes near overflow or underflow. */
static const double GREATEST_EXPONENT = 150;
/* A range of u at least this share of its upper end keeps the variables below 64. */
static const double LEAST_RELATIVE_WIDTH = 0x1p-10;
/* First-order bounds hold to within a tenth up to this relative error. */
static const double GREATEST_RELATIVE_ERROR = 0.1;
static const double HIGHER_ORDER_MARGIN = 1.125;

/* C(variables + degree, degree), from that for one degree less. */
static double next_term_count(double terms, size_t variables, size_t degree)
{
    return degree == 0 ? 1 : terms * (double)(variables + degree) / (double)degree;
}

/* The relative error of a term. Nested sums add each variable once for each degree. */
static double term_error(const expansion_request *request, size_t variables, size_t degree,
                         double terms)
{
    const double summing = request->is_sum_flat
                               ? terms
                               : (double)(degree * (variables + 1)) + request->moment_roundings;
    return DOUBLE_ROUNDING * (summing + ROUNDINGS_PER_DEGREE * (double)(degree + 1));
}

/* What stands between a series in v, on [-1, 1], and the kernel. */
typedef struct losses {
    double reach;    /* the sizes of the parts that v is split into add up to at most this */
    double shift;    /* v itself is off by at most this */
    double relative; /* each term has this much error besides term_error */
    double absolute;
    double gain; /* all of which counts this many times */
} losses;

/* Cuts the series at the least degree that meets the request. Dropping T_k costs its coefficient.
 * Keeping it costs k^2 times the shift, by Markov's inequality, and the error of its terms, whose
 * sizes add up to T_k(reach) with every sign made positive: that is the cancellation. */
static fit_outcome cut_series(const expansion_request *request, const chebyshev_series *series,
                              losses lost, expansion *form)
{
    double tails[MOST_COEFFICIENTS + 1] = {0};
    for (size_t k = series->count; k-- > 0;) {
        tails[k] = tails[k + 1] + fabs(series->coefficients[k]);
    }
    double growth = 1;
    double earlier_growth = -lost.reach;
    double sizes = 0;
    double slope = 0;
    double terms = 1;
    for (size_t degree = 0; degree < series->count; degree++) {
        terms = next_term_count(terms, form->variables, degree);
        if (terms > MOST_TERMS) {
            return FIT_TOO_LONG;
        }
        sizes += fabs(series->coefficients[degree]) * growth;
        slope += fabs(series->coefficients[degree]) * (double)(degree * degree);
        const double rounding =
            sizes * (lost.relative + term_error(request, form->variables, degree, terms)) +
            slope * lost.shift;
        form->error =
            BOUND_SLACK * lost.gain *
            (series->error + tails[degree + 1] + HIGHER_ORDER_MARGIN * rounding + lost.absolute);
        if (form->error <= request->error) {
            form->degree = degree;
            form->terms = (size_t)terms;
            chebyshev_to_powers(series, degree, form->coefficients);
            return FIT_FOUND;
        }
        const double next_growth = 2 * lost.reach * growth + earlier_growth;
        earlier_growth = growth;
        growth = next_growth;
    }
    return FIT_TOO_FINE;
}

/* How far a true pair may be from its working coordinates: in r, or for a dot product in u. */
static double misplacement(const expansion_request *request)
{
    const pairing *pairs = request->pairs;
    if (!request->counts_rounded_points || !pairs->is_rounded) {
        return 0;
    }
    const extent *where = &request->where;
    const double size = frame_size_of(pairs->frame, where->target_centre) +
                        sqrt((double)pairs->frame->dim) * where->target_radius;
    const drift moved = pairing_drift(pairs, size, false);
    return moved.square + moved.distance +
           moved.relative * (where->target_radius + where->source_radius);
}

/* In units of half the range of u, and with X the targets' radius, v is the sum of |x|^2 - X^2 / 2,
 * of -2 <x, y>, and of |y|^2 less the rest of the range's middle. Sharing the middle out like this
 * keeps the parts small, and so the cancellation. */
static fit_outcome design_general(const expansion_request *request, expansion *form)
{
    const extent *where = &request->where;
    const double radius = where->target_radius;
    const double moved = misplacement(request);
    const double nearest = greater(where->source_gap - radius - moved, 0);
    const double farthest = where->source_radius + radius + moved;
    const double high = farthest * farthest;
    const double half = greater((high - nearest * nearest) / 2, LEAST_RELATIVE_WIDTH * high);
    const double middle = high - half;
    chebyshev_series series;
    const fit_outcome outcome =
        chebyshev_fit(request->profile, middle, half, SERIES_SHARE * request->error, &series);
    if (outcome != FIT_FOUND) {
        return outcome;
    }
    const double unit = request->pairs->frame->kernel.stretch / sqrt(half);
    const double target_share = radius * radius / 2;
    const double source_share = middle - target_share;
    form->variables = form->dim + 1;
    form->targets = (expansion_side){where->target_centre, NULL, unit, 1, target_share / half};
    form->sources = (expansion_side){where->target_centre, NULL, unit, -2, source_share / half};

    /* ||y|^2 - share| + 2 X |y| is the greater of a rising parabola and one that peaks at X. */
    const double outer = where->source_radius;
    const double inner = lesser(greater(radius, where->source_gap), outer);
    const double parts = greater(outer * (2 * radius + outer) - source_share,
                                 inner * (2 * radius - inner) + source_share);
    const double norm_error = DOUBLE_ROUNDING * (double)(form->dim + NORM_ROUNDINGS) * high;
    const losses lost = {.reach = greater((target_share + parts) / half, 1),
                         .shift = (norm_error + 2 * farthest * moved) / half,
                         .gain = 1};
    return cut_series(request, &series, lost, form);
}

/* Sets the sides of a split form, so that |<z, w>| <= 1. */
static void set_split_sides(const expansion_request *request, expansion *form)
{
    const extent *where = &request->where;
    const double unit = request->pairs->frame->kernel.stretch;
    form->is_split = true;
    form->variables = form->dim;
    form->targets = (expansion_side){where->target_centre, NULL, unit, 1 / where->target_radius, 0};
    form->sources = (expansion_side){where->source_centre, NULL, unit, 1 / where->source_radius, 0};
}

/* The relative error of a(x) b(y), when the parts of their exponents add up to `size`. */
static double factor_error(size_t dim, double size)
{
    return 2 * exp_polynomial_within(DOUBLE_ROUNDING)->error +
           DOUBLE_ROUNDING * (2 * EXP_ROUNDINGS + (double)(dim + NORM_ROUNDINGS) * size);
}

/* Fits exp(reach v). */
static fit_outcome fit_exponential(const expansion_request *request, double reach, losses lost,
                                   expansion *form)
{
    const kdelb_kernel exponential = kernel_of(&EXP_DOT_FAMILY, 1, 0);
    chebyshev_series series;
    const fit_outcome outcome =
        chebyshev_fit(&exponential, 0, reach, SERIES_SHARE * request->error / lost.gain, &series);
    return outcome == FIT_FOUND ? cut_series(request, &series, lost, form) : outcome;
}

/* The Gaussian is exp(-|x|^2) exp(-|y|^2) exp(2 <x, y>). The first two factors are at most 1, and
 * its slope in r is too. */
static losses gaussian_losses(const expansion_request *request, double *reach)
{
    const extent *where = &request->where;
    const double squares =
        where->target_radius * where->target_radius + where->source_radius * where->source_radius;
    *reach =
        squares <= GREATEST_EXPONENT ? 2 * where->target_radius * where->source_radius : INFINITY;
    return (losses){.reach = 1,
                    .relative = factor_error(request->pairs->frame->dim, squares),
                    .absolute = misplacement(request),
                    .gain = 1};
}

static fit_outcome design_gaussian_by_chebyshev(const expansion_request *request, expansion *form)
{
    double reach = 0;
    const losses lost = gaussian_losses(request, &reach);
    set_split_sides(request, form);
    return isfinite(reach) ? fit_exponential(request, reach, lost, form) : FIT_TOO_LONG;
}

/* Taylor's series is the shorter on wide data, for its error is where the outer factors are small.
 * With t = 2 |x| |y| they are at most exp(-t), so the terms' sizes are at most the probabilities of
 * a Poisson variate of mean t. They add up to 1 at most, and their tail rises with t. */
static fit_outcome design_gaussian_by_taylor(const expansion_request *request, expansion *form)
{
    double reach = 0;
    const losses lost = gaussian_losses(request, &reach);
    set_split_sides(request, form);
    const double damping = exp(-reach);
    double coefficient = 1;
    double terms = 1;
    for (size_t degree = 0; isfinite(reach) && degree < MOST_COEFFICIENTS; degree++) {
        terms = next_term_count(terms, form->variables, degree);
        if (terms > MOST_TERMS) {
            break;
        }
        form->coefficients[degree] = coefficient;
        coefficient *= reach / (double)(degree + 1);
        const double ratio = reach / (double)(degree + 2);
        const double tail = ratio < 1 ? damping * coefficient / (1 - ratio) : 1;
        const double rounding =
            lost.absolute + lost.relative + term_error(request, form->variables, degree, terms);
        form->error = BOUND_SLACK * (tail + rounding);
        if (rounding > request->error) {
            return FIT_TOO_FINE;
        }
        if (form->error <= request->error) {
            form->degree = degree;
            form->terms = (size_t)terms;
            return FIT_FOUND;
        }
    }
    return FIT_TOO_LONG;
}

/* About centres p and q, <p + x, q + y> = <p, q> + <q, x> + <p, y> + <x, y>. An error in the
 * exponential of the last is relative to its least value. `tilts` has room for two points. */
static fit_outcome design_dot(const expansion_request *request, double *tilts, expansion *form)
{
    const extent *where = &request->where;
    const double stretch = request->pairs->frame->kernel.stretch;
    set_split_sides(request, form);
    form->targets.tilt = tilts;
    form->sources.tilt = tilts + form->dim;
    double target_square = 0;
    double source_square = 0;
    for (size_t axis = 0; axis < form->dim; axis++) {
        const double target = where->target_centre[axis] * stretch;
        const double source = where->source_centre[axis] * stretch;
        tilts[axis] = source;
        tilts[form->dim + axis] = target;
        target_square += target * target;
        source_square += source * source;
        form->targets.offset += target * source;
    }
    const double size =
        (sqrt(target_square) + where->target_radius) * (sqrt(source_square) + where->source_radius);
    if (!(size <= GREATEST_EXPONENT)) {
        return FIT_TOO_LONG;
    }
    const double reach = where->target_radius * where->source_radius;
    const losses lost = {.reach = 1,
                         .relative = factor_error(form->dim, size) + misplacement(request),
                         .gain = exp(reach)};
    expansion_request capped = *request;
    capped.error = lesser(request->error, GREATEST_RELATIVE_ERROR);
    return fit_exponential(&capped, reach, lost, form);
}

static fit_outcome design_for_distances(const expansion_request *request, expansion *best)
{
    fit_outcome (*const designs[])(const expansion_request *, expansion *) = {
        design_general, design_gaussian_by_chebyshev, design_gaussian_by_taylor};
    const bool splits = request->profile->family->profile == PROFILE_EXPONENTIAL;
    fit_outcome outcome = FIT_TOO_LONG;
    for (size_t i = 0; i < (splits ? sizeof designs / sizeof *designs : 1); i++) {
        expansion form = {.dim = best->dim};
        const fit_outcome attempt = designs[i](request, &form);
        if (outcome != FIT_FOUND || (attempt == FIT_FOUND && form.terms < best->terms)) {
            outcome = attempt;
            *best = form;
        }
    }
    return outcome;
}

kdelb_status expansion_admit(scope *call, const kdelb_kernel *kernel)
{
    if (!kernel->family->approximation) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the polynomial method cannot bound its error for a %s kernel",
                    kernel->family->name);
    }
    if (kernel->family->geometry == GEOMETRY_MANHATTAN) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the polynomial method needs a function of |x - y|^2 or of <x, y>, which the "
                    "%s kernel is not",
                    kernel->family->name);
    }
    return KDELB_OK;
}

kdelb_status expansion_new(scope *call, const expansion_request *request, expansion *out)
{
    const frame *space = request->pairs->frame;
    const bool is_dot = space->kernel.family->geometry == GEOMETRY_DOT;
    double *tilts = NULL;
    if (is_dot) {
        ALLOCATE(call, tilts, 2 * space->dim);
    }
    *out = (expansion){.dim = space->dim};
    const fit_outcome outcome = !(request->error > 0) ? FIT_TOO_FINE
                                : is_dot              ? design_dot(request, tilts, out)
                                                      : design_for_distances(request, out);
    const double span = request->where.target_radius + request->where.source_radius;
    if (outcome == FIT_NOT_ANALYTIC) {
        return FAIL(call, KDELB_ERROR_ACCURACY,
                    "the polynomial method needs a profile that is analytic at all distances that "
                    "may occur, and the %s kernel has a cusp or an edge among them",
                    space->kernel.family->name);
    }
    if (outcome == FIT_TOO_LONG) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "the polynomial method would pass its limit of degree %d or of %d terms: the "
                    "points span too many bandwidths for %zu dimensions",
                    MOST_COEFFICIENTS - 1, MOST_TERMS, space->dim);
    }
    if (outcome == FIT_TOO_FINE) {
        return FAIL(call, KDELB_ERROR_ACCURACY,
                    "the polynomial method's rounding could exceed the error allowed, on points "
                    "that span %.3g bandwidths",
                    span);
    }
    return KDELB_OK;
}
