#include "src/kde/planner.h"

#include "lib/call/memory.h"

static const struct {
    const char *name;
    const engine *row;
} METHODS[METHOD_COUNT] = {
    [KDELB_KDE_AUTO] = {"auto", NULL},
    [KDELB_KDE_DIRECT] = {"direct", &DIRECT_ENGINE},
    [KDELB_KDE_TREE] = {"tree", &TREE_ENGINE},
    [KDELB_KDE_GRID] = {"grid", &GRID_ENGINE},
    [KDELB_KDE_MULTIPOLE] = {"multipole", &MULTIPOLE_ENGINE},
    [KDELB_KDE_POLYNOMIAL] = {"polynomial", &POLYNOMIAL_ENGINE},
    [KDELB_KDE_SAMPLING] = {"sampling", &SAMPLING_ENGINE},
    [KDELB_KDE_CORESET] = {"coreset", &CORESET_ENGINE},
};

/* Those likeliest to win come first, so that the others can give up early. */
static const kdelb_kde_method ORDER[] = {KDELB_KDE_DIRECT,   KDELB_KDE_POLYNOMIAL, KDELB_KDE_GRID,
                                         KDELB_KDE_SAMPLING, KDELB_KDE_MULTIPOLE,  KDELB_KDE_TREE,
                                         KDELB_KDE_CORESET};

/* Below this, looking further would cost more than any engine could save. */
static const double SECONDS_NOT_WORTH_PLANNING = 20e-6;

const char *kdelb_kde_method_name(kdelb_kde_method method)
{
    return method >= 0 && method < METHOD_COUNT ? METHODS[method].name : "unknown method";
}

const engine *engine_of(kdelb_kde_method method)
{
    return METHODS[method].row;
}

kdelb_status planner_choose(scope *call, const problem *task, row_list rows,
                            const void *const plans[METHOD_COUNT], method_set candidates,
                            kdelb_kde_method *method, double *seconds)
{
    *method = KDELB_KDE_DIRECT;
    *seconds = INFINITY;
    const size_t engines = sizeof ORDER / sizeof *ORDER;
    for (size_t i = 0; i < engines && SECONDS_NOT_WORTH_PLANNING < *seconds; i++) {
        const engine *candidate = engine_of(ORDER[i]);
        if (!(candidates >> ORDER[i] & 1) || candidate->admit(call, task) != KDELB_OK) {
            continue;
        }
        const size_t mark = memory_mark(call);
        double estimate = INFINITY;
        const kdelb_status status =
            candidate->estimate(call, task, rows, plans[ORDER[i]], *seconds, &estimate);
        memory_release(call, mark);
        if (status != KDELB_ERROR_LIMIT) {
            TRY(status);
        }
        if (status == KDELB_OK && estimate < *seconds) {
            *method = ORDER[i];
            *seconds = estimate;
        }
    }
    return KDELB_OK;
}
