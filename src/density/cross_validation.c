/* The bandwidth factor of greatest leave-one-out likelihood. The search is over its logarithm: a
 * scan in steps of a factor of two, since the likelihood may have several peaks, then Brent's
 * mixture of parabolas and golden sections about the best step. */
#include "lib/call/memory.h"
#include "src/density/estimate.h"

enum {
    /* The scan ends in each direction after this many steps with no gain. */
    PATIENCE = 2,
    MOST_STEPS = 48,
    MOST_REFINEMENTS = 40
};

static const double SCAN_TOLERANCE = 1e-4;
static const double REFINE_TOLERANCE = 1e-7;
static const double FACTOR_TOLERANCE = 1e-3;
static const double GOLDEN_SECTION = 0.3819660112501051;

typedef struct trial {
    double at, score; /* the logarithm of a factor, and the mean log likelihood there */
} trial;

typedef struct search {
    const sample *data;
    const double *covariance;
    double tolerance;
} search;

static kdelb_status score(scope *call, const search *task, trial *point)
{
    const sample *data = task->data;
    const size_t count = data->points.rows;
    const size_t mark = memory_mark(call);
    kdelb_array bandwidth;
    kde_oracle oracle;
    double *logarithms = NULL;
    ALLOCATE(call, logarithms, count);
    TRY(bandwidth_matrix(call, task->covariance, data->points.cols, exp(point->at), &bandwidth));
    TRY(oracle_new(call, data->kernel, bandwidth, "points", data->points, data->weights,
                   &(kdelb_kde_options){.rel_eps = task->tolerance}, &oracle));
    TRY(oracle_answer(call, &oracle,
                      (kde_query){.output = KDELB_OUTPUT_LOG,
                                  .leaves_one_out = true,
                                  .out = kdelb_f64(logarithms, count, 1)}));
    point->score = 0;
    for (size_t i = 0; i < count; i++) {
        point->score += data->shares[i] > 0 ? data->shares[i] * logarithms[i] : 0;
    }
    memory_release(call, mark);
    return KDELB_OK;
}

/* Steps away from `start`, keeping the best trial. A kernel with an edge scores minus infinity
 * until every point has a neighbour, so upward steps go on until the score is finite. */
static kdelb_status scan(scope *call, const search *task, double start, double step, trial *best)
{
    int since_gain = 0;
    for (int taken = 1; since_gain < PATIENCE; taken++) {
        if (taken > MOST_STEPS) {
            return FAIL(call, KDELB_ERROR_SINGULAR,
                        "cross-validation shrinks the bandwidth to nothing, as it does when every "
                        "point is repeated: use another rule, or give options->covariance");
        }
        trial next = {.at = start + taken * step};
        TRY(score(call, task, &next));
        since_gain =
            next.score > best->score || (step > 0 && isinf(best->score)) ? 0 : since_gain + 1;
        *best = next.score > best->score ? next : *best;
    }
    return KDELB_OK;
}

/* The peak of the parabola through the three, if it is worth trying; else a golden section of the
 * wider side. Every third trial is a section, so that the bracket always shrinks. */
static double next_position(trial low, trial best, trial high, int refinement)
{
    const double below = best.at - low.at;
    const double above = high.at - best.at;
    const double rise = (best.score - low.score) * above;
    const double fall = (best.score - high.score) * below;
    const double move = (rise * above - fall * below) / (2 * (rise + fall));
    const double wider = above > below ? above : -below;
    if (refinement % 3 == 2 || !(move > -below && move < above)) {
        return best.at + GOLDEN_SECTION * wider;
    }
    return best.at +
           (fabs(move) > FACTOR_TOLERANCE / 2 ? move : copysign(FACTOR_TOLERANCE / 2, wider));
}

kdelb_status cross_validate(scope *call, const sample *data, const double *covariance,
                            double *factor)
{
    search task = {data, covariance, SCAN_TOLERANCE};
    const double start = log(*factor);
    trial best = {.at = start};
    TRY(score(call, &task, &best));
    TRY(scan(call, &task, start, M_LN2, &best));
    TRY(scan(call, &task, start, -M_LN2, &best));

    task.tolerance = REFINE_TOLERANCE;
    trial low = {.at = best.at - M_LN2};
    trial high = {.at = best.at + M_LN2};
    TRY(score(call, &task, &low));
    TRY(score(call, &task, &best));
    TRY(score(call, &task, &high));
    for (int i = 0;
         i < MOST_REFINEMENTS && greater(high.at - best.at, best.at - low.at) > FACTOR_TOLERANCE;
         i++) {
        trial next = {.at = next_position(low, best, high, i)};
        TRY(score(call, &task, &next));
        if (next.score > best.score) {
            *(next.at > best.at ? &low : &high) = best;
            best = next;
        } else {
            *(next.at > best.at ? &high : &low) = next;
        }
    }
    *factor = exp(best.at);
    return KDELB_OK;
}
