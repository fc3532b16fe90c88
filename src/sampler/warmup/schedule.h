/* The state of a warm-up, and the decisions that it takes between windows. */
#ifndef KDELB_SAMPLER_SCHEDULE_H
#define KDELB_SAMPLER_SCHEDULE_H

#include "src/sampler/hamiltonian.h"
#include "src/sampler/warmup/window.h"

enum {
    MOST_RECORDED_CHAINS = 64,
    ALWAYS_DENSE_DIMENSIONS = 128
};

/* A little over a quarter period of the widest direction: longer favours means, and shorter
 * variances. */
static const double DURATION_IN_WIDTHS = 1.75;
static const double ACCEPTANCE_GOAL = 0.8;

/* Where f has cliffs that no affordable step resolves, a long trajectory only meets more of them.
 * The chains then hop: they take a leapfrog or two, as long as half of them survive. */
static const double HOP_LEAPFROGS = 1.5;
static const double HOP_ACCEPTANCE_GOAL = 0.45;

typedef enum phase {
    PHASE_OPEN,
    PHASE_TRY_HOPS,
    PHASE_BURN,
    PHASE_CULL,
    PHASE_RECORD,
    PHASE_CLOSE,
    PHASE_PROBE,
    PHASE_POLISH,
    PHASE_DONE
} phase;

typedef struct warmup {
    phase next;
    phase after_opening;
    size_t windows, iteration;
    size_t stalled;  /* windows since the chains last got anywhere new */
    size_t wavering; /* of those, since the stride last grew */
    size_t stride;   /* transitions for each record */
    size_t growths;  /* windows in which the chains spread much farther than ever before */
    double record_variance, least_value;
    double *record_variances;
    bool wants_dense, has_mixed, is_hopping;
    tuner step, hop;
    double most_leapfrogs, widest;

    window seen;
    double *mean, *variances, *impulses;
    double time, nonfinite; /* summed over the recorded transitions */
} warmup;

/* The records of a window that can end warm-up. */
size_t schedule_full_records(const kdelb_sampler *sampler, bool is_dense);

/* As for a target of which nothing is known. The counts of windows and gradients run on. */
void schedule_reset(const kdelb_sampler *sampler, warmup *state);

/* Before the metric is learnt. Notes whether the chains have reached lower values or spread farther
 * than ever before. If they have not for long, a gradient without variance means cliffs. */
void schedule_note_progress(const kdelb_sampler *sampler);

/* Decides what the next window should do differently, or that none is needed. */
void schedule_plan(const kdelb_sampler *sampler, metric_change change, mixing seen);

/* Once hops have been tried: takes to them, or else lengthens the trajectories. */
void schedule_choose_gait(const kdelb_sampler *sampler);

/* Refuse a warm-up that is getting nowhere, and a density that doubles cannot resolve. */
kdelb_status schedule_check_progress(scope *call, const kdelb_sampler *sampler);
kdelb_status schedule_check_resolution(scope *call, const kdelb_sampler *sampler);

#endif
