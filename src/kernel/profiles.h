/* Each family's profile on a strip of vectors. An infinite argument gives a value below the tile's
 * floor, which is how a source is left out. */
#ifndef KDELB_SRC_PROFILES_H
#define KDELB_SRC_PROFILES_H

#include "lib/vector/elementary.h"
#include "src/kernel/family.h"

typedef struct profile_plan {
    real scale; /* u over the strip's values */
    real shape;
    exp_plan exponential;
    power_plan power;
} profile_plan;

/* The least |1 - u| and the least u seen. */
typedef struct edge_watch {
    vec gap, least_u;
} edge_watch;

SPECIALISED profile_plan profile_plan_for(const kdelb_kernel *kernel, double scale,
                                          const exp_polynomial *exponential)
{
    const vector_profile profile = kernel->family->profile;
    profile_plan plan = {.scale = (real)scale, .shape = (real)kernel->shape};
    if (profile == PROFILE_EXPONENTIAL || profile == PROFILE_MATERN) {
        plan.exponential =
            exp_plan_for(exponential, (profile == PROFILE_MATERN ? 1 : scale) * M_LOG2E);
    } else {
        plan.power = power_plan_for(kernel->shape + kernel->family->shape_offset, exponential);
    }
    return plan;
}

SPECIALISED void strip_rational(const profile_plan *plan, vec x[STRIP_VECTORS])
{
    FOR_STRIP (v) {
        x[v] = 1 / vec_fma(x[v], vec_all(plan->scale), vec_all(1));
    }
    strip_power(&plan->power, x);
}

SPECIALISED void strip_student(const profile_plan *plan, bool is_slope, vec x[STRIP_VECTORS])
{
    vec u[STRIP_VECTORS];
    FOR_STRIP (v) {
        u[v] = vec_max(x[v] * plan->scale, vec_all(0));
        x[v] = u[v];
    }
    strip_power(&plan->power, x);
    FOR_STRIP (v) {
        if (is_slope) {
            const vec power = vec_min(x[v], vec_all(BY_PRECISION(0x1p80F, 0x1p900)));
            const vec value = 1 / (1 + power);
            x[v] = vec_select(u[v] > 0, power * value * value / u[v], vec_all(0));
        } else {
            x[v] = vec_select(u[v] < INFINITY, 1 / (1 + x[v]), vec_all(0));
        }
    }
}

SPECIALISED void strip_matern(const profile_plan *plan, vec x[STRIP_VECTORS])
{
    vec r[STRIP_VECTORS];
    FOR_STRIP (v) {
        r[v] = vec_sqrt(vec_max(x[v] * plan->scale, vec_all(0)));
        r[v] = vec_min(r[v], vec_all(plan->exponential.greatest));
        x[v] = r[v];
    }
    strip_decay(&plan->exponential, x);
    if (plan->shape > 1) {
        const vec curvature = vec_all(plan->shape > 2 ? (real)1 / 3 : 0);
        FOR_STRIP (v) {
            x[v] *= vec_fma(vec_fma(r[v], curvature, vec_all(1)), r[v], vec_all(1));
        }
    } else if (plan->shape < 0) {
        FOR_STRIP (v) {
            x[v] = vec_select(r[v] > 0, x[v] / r[v], vec_all(0));
        }
    }
}

SPECIALISED void strip_polyweight(const profile_plan *plan, vec x[STRIP_VECTORS], edge_watch *edge)
{
    vec gap[STRIP_VECTORS];
    FOR_STRIP (v) {
        const vec u = x[v] * plan->scale;
        gap[v] = 1 - u;
        edge->gap = vec_min(edge->gap, vec_abs(gap[v]));
        edge->least_u = vec_min(edge->least_u, u);
        x[v] = vec_max(gap[v], vec_all(0));
    }
    if (plan->shape > 0) {
        strip_power(&plan->power, x);
    } else {
        FOR_STRIP (v) {
            x[v] = vec_select(gap[v] > 0, vec_all(1), vec_all(0));
        }
    }
}

SPECIALISED void strip_profile(const profile_plan *plan, vector_profile profile,
                               vec x[STRIP_VECTORS], edge_watch *edge)
{
    if (profile == PROFILE_EXPONENTIAL) {
        strip_decay(&plan->exponential, x);
    } else if (profile == PROFILE_RATIONAL) {
        strip_rational(plan, x);
    } else if (profile == PROFILE_STUDENT || profile == PROFILE_STUDENT_SLOPE) {
        strip_student(plan, profile == PROFILE_STUDENT_SLOPE, x);
    } else if (profile == PROFILE_MATERN) {
        strip_matern(plan, x);
    } else if (profile == PROFILE_POLYWEIGHT) {
        strip_polyweight(plan, x, edge);
    } else {
        FOR_STRIP (v) {
            x[v] = vec_select(x[v] < INFINITY, x[v] * plan->scale, vec_all(0));
        }
    }
}

#endif
