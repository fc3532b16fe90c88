#include "src/kde/survey.h"

#include "lib/call/memory.h"
#include "lib/vector/ranges.h"

enum {
    LEAST_SIDE = 8,
    MOST_SIDE = 48,
    SOURCES_PER_TARGET = 4,
    NEIGHBOURS = 6
};

/* Keeps one coincident pair from deciding the dimension. */
static const double GREATEST_LOG_RATIO = 5;
static const double SHARE_OF_TIME = 0.01;

kdelb_status survey_take(scope *call, const problem *task, row_list rows, double seconds,
                         survey *out)
{
    const frame *space = task->pairs.frame;
    const packed *sources = &task->pairs.sources->working;
    const double seconds_each = 6e-9 + 0.1e-9 * (double)space->dim;
    const double side = sqrt(SHARE_OF_TIME * seconds / seconds_each / SOURCES_PER_TARGET);
    const size_t targets = size_max((size_t)lesser(side, MOST_SIDE), LEAST_SIDE);
    *out = (survey){size_min(targets, rows.count), SOURCES_PER_TARGET * targets, NULL};
    double *distances = NULL;
    ALLOCATE(call, distances, out->targets * out->sources);
    for (size_t i = 0; i < out->targets; i++) {
        const double *target = task->pairs.targets->working.values +
                               row_at(rows, survey_position(i, rows.count)) * space->dim;
        for (size_t j = 0; j < out->sources; j++) {
            /* The offset keeps a target from meeting itself when the targets are the sources. */
            const double *source =
                sources->values + survey_position(j + MOST_SIDE, sources->rows) * space->dim;
            distances[i * out->sources + j] =
                space->kernel.stretch *
                CPU_SELECT(greatest_distance)(source, 1, space->dim, target,
                                              space->kernel.family->geometry == GEOMETRY_MANHATTAN);
        }
    }
    out->distances = distances;
    return KDELB_OK;
}

double survey_share_within(const survey *sample, size_t target, double radius)
{
    size_t within = 0;
    for (size_t j = 0; j < sample->sources; j++) {
        within += sample->distances[target * sample->sources + j] < radius;
    }
    return (double)within / (double)sample->sources;
}

/* In dimension D, the j-th nearest of many points is at a distance whose logarithm exceeds that of
 * each nearer one by 1 / D in the mean (Levina and Bickel). */
double survey_dimension(const survey *sample)
{
    double total = 0;
    for (size_t target = 0; target < sample->targets; target++) {
        double nearest[NEIGHBOURS + 1] = {0};
        for (size_t j = 0; j < sample->sources; j++) {
            const double distance =
                sample->distances[target * sample->sources + j] + LEAST_DISTANCE;
            size_t at = size_min(j, NEIGHBOURS);
            for (; at > 0 && nearest[at - 1] > distance; at--) {
                nearest[at] = nearest[at - 1];
            }
            nearest[at] = distance;
        }
        for (size_t j = 0; j < NEIGHBOURS - 1; j++) {
            total += lesser(log(nearest[NEIGHBOURS - 1] / nearest[j]), GREATEST_LOG_RATIO);
        }
    }
    return total > 0 ? (double)(sample->targets * (NEIGHBOURS - 1)) / total : 0;
}
