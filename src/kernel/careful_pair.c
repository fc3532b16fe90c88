#include "src/kernel/careful_pair.h"

#include "src/kernel/twofold.h"

/* A pair this many bands from an edge has 1 - u right to 2^-46. */
static const double BANDS_TO_CLEAR_EDGE = 0x1p46;
static const double EDGE_ERROR = 0x1p-45;

kdelb_status careful_pairs_new(scope *call, const pairing *pairs, const kdelb_kernel *profile,
                               const exact_metric *metric, careful_pairs *out)
{
    out->pairs = pairs;
    out->profile = profile;
    out->target = SIZE_MAX;
    out->rational.pairs = NULL;
    if (profile->family->has_edge && metric) {
        TRY(exact_pair_new(call, pairs, metric, EXACT, KDELB_F64, &out->rational));
    }
    return KDELB_OK;
}

void careful_pairs_aim(careful_pairs *work, size_t target)
{
    if (work->target == target) {
        return;
    }
    const frame *space = work->pairs->frame;
    const double size =
        frame_size_of(space, work->pairs->targets->working.values + target * space->dim);
    work->target = target;
    work->moved = pairing_drift(work->pairs, size, true);
    if (space->kernel.family->geometry == GEOMETRY_DOT) {
        work->moved.square += twofold_sum_error(space->dim) * size * work->pairs->reach;
    } else {
        work->moved.relative += twofold_sum_error(space->dim);
    }
    if (work->profile->family->has_edge) {
        work->edge_band =
            drift_edge_band(work->moved) * BANDS_TO_CLEAR_EDGE * greater(work->profile->shape, 1);
    }
}

pair_error careful_pairs_error(const careful_pairs *work, double least_argument)
{
    const kdelb_kernel *profile = work->profile;
    /* Far from every source, a drift in distance costs less as a share of that distance. */
    drift moved = work->moved;
    const double r = kernel_radius(profile, least_argument);
    const double nearest = range_widened((distance_range){r, r}, moved).least;
    if (nearest > 1) {
        moved.relative += moved.distance / nearest;
        moved.distance = 0;
    }
    const pair_error error = kernel_drift_error(profile, moved);
    const double roundings = profile->sensitivity.logarithm_roundings * DOUBLE_ROUNDING;
    return (pair_error){
        .fixed = 2 * error.fixed + roundings + (profile->family->has_edge ? EDGE_ERROR : 0),
        .growth = 2 * error.growth + (profile->sensitivity.has_exact_exponent ? 0 : roundings)};
}

static twofold logarithm_at_edge(careful_pairs *work, size_t source)
{
    interval *gap = work->rational.u;
    if (work->rational.pairs) {
        exact_pair_place(&work->rational, work->target, source);
        interval_negate(gap, gap);
        interval_add_double(gap, gap, 1);
    }
    if (!work->rational.pairs || gap->is_undefined) {
        return (twofold){NAN, 0};
    }
    if (!interval_above(gap, 0)) {
        return (twofold){-INFINITY, 0};
    }
    if (work->profile->shape == 0) {
        return (twofold){0, 0};
    }
    MPFR_DECL_INIT(value, 64);
    mpfr_set_q(value, gap->ratio, MPFR_RNDN);
    long exponent = 0;
    const double mantissa = mpfr_get_d_2exp(&exponent, value, MPFR_RNDN);
    return (twofold){work->profile->shape * (log(mantissa) + (double)exponent * M_LN2), 0};
}

void careful_pairs_evaluate(careful_pairs *work, row_list sources)
{
    const kdelb_kernel *profile = work->profile;
    CPU_SELECT(twofold_arguments)
    (profile, &work->pairs->targets->working, work->target, &work->pairs->sources->working, sources,
     work->logarithms);
    for (size_t i = 0; i < sources.count; i++) {
        const twofold u = work->logarithms[i];
        const bool is_near_edge =
            profile->family->has_edge && fabs((1 - u.high) - u.low) <= work->edge_band;
        work->logarithms[i] = is_near_edge ? logarithm_at_edge(work, row_at(sources, i))
                                           : profile->family->logarithm(profile, u);
        work->arguments[i] = u.high;
    }
}
