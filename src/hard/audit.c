#include "src/hard/survey.h"

#include "lib/array/check.h"
#include "lib/call/sized.h"
#include "lib/numeric/rounding.h"

static const double TOLERANCE = 1e-13;

typedef struct audit {
    const kdelb_hard *hard;
    size_t known;               /* blocks that this round may reveal */
    kdelb_audit_info *findings; /* by task */
    atomic_bool has_bad_point;
} audit;

/* If no hidden link bears on the whole chain's answer, that answer is optimal for the truncation
 * too. The two are then equal exactly, and rounding cannot look like a leak. */
static bool feels_hidden_link(const audit *work, const chain_answer *whole, const chain_term *terms)
{
    for (size_t i = work->known; whole->weight > 0 && i < work->hard->shape.whole.length; i++) {
        if (terms[i].sign != 0) {
            return true;
        }
    }
    return false;
}

/* The norm of the gradients' difference, from its means by block and what is left around them. */
static double gradient_gap(const kdelb_hard *hard, const surveyed_point *point,
                           const chain_answer *whole, const chain_answer *part)
{
    const chain *f = &hard->shape.whole;
    const double radial = (whole->radial - part->radial) / point->scale;
    double in_means = 0;
    double rest = point->summary.squares;
    for (size_t i = 0; i < f->length; i++) {
        const double mean = point->summary.sums[i] / f->block_size;
        const double gap = radial * mean + (whole->slopes[i] - part->slopes[i]);
        in_means += f->block_size * gap * gap;
        rest -= f->block_size * mean * mean;
    }
    return sqrt(in_means + radial * (radial * greater(rest, 0)));
}

static kdelb_status audit_point(scope *call, const audit *work, const surveyed_point *point,
                                survey_room *room, kdelb_audit_info *found)
{
    const kdelb_hard *hard = work->hard;
    const double *sums = point->summary.sums;
    for (size_t i = work->known; i < hard->shape.whole.length; i++) {
        found->largest_hidden_link =
            greater(found->largest_hidden_link, fabs(sums[i] - sums[i - 1]) / point->scale);
    }
    chain_answer whole = {.slopes = room->slopes};
    TRY(hard_answer(call, hard, SIZE_MAX, point, room, &whole));
    if (feels_hidden_link(work, &whole, room->solver.terms)) {
        chain_answer part = {.slopes = room->slopes + hard->map.blocks};
        TRY(hard_answer(call, hard, work->known, point, room, &part));
        const double tolerance =
            TOLERANCE * (1 + fabs(whole.value) + sqrt(point->summary.squares) / point->scale);
        found->leaks += fabs(whole.value - part.value) > tolerance ||
                        gradient_gap(hard, point, &whole, &part) > tolerance;
    }
    return KDELB_OK;
}

static kdelb_status audit_group(scope *call, void *state, size_t task, span rows,
                                const surveyed_point *points, survey_room *room)
{
    audit *work = state;
    for (size_t i = 0; i < rows.count; i++) {
        if (!points[i].is_outside) {
            TRY(audit_point(call, work, &points[i], room, &work->findings[task]));
        } else if (!isfinite(points[i].summary.squares)) {
            atomic_store(&work->has_bad_point, true);
        }
    }
    return KDELB_OK;
}

static kdelb_status hard_audit(scope *call, const kdelb_hard *hard, uint64_t round,
                               kdelb_array points, kdelb_audit_info *info)
{
    REQUIRE(call, hard, "hard is null");
    REQUIRE(call, round > 0, "round is 0, but rounds are numbered from 1");
    REQUIRE(call, info, "info is null");
    TRY(sized_check(call, info, SIZE_THROUGH(kdelb_audit_info, largest_hidden_link)));
    TRY(array_check_shape(call, "points", &points, points.rows, hard->shape.dim));
    audit work = {.hard = hard, .known = hard_truncated(&hard->shape, round).length};
    hard_survey survey = {hard, points.rows, points.data, &work, audit_group};
    /* The survey finds a NaN or an infinity anyway, so a second pass is only to name it. */
    if (!potential_reads_in_place(points)) {
        TRY(potential_read(call, "points", points, &survey.points));
    }
    const size_t tasks = hard_survey_tasks(&survey);
    ALLOCATE_ZEROED(call, work.findings, tasks);
    scope_expect(call, hard_seconds_per_point(hard) * (double)points.rows);
    TRY(hard_survey_run(call, &survey));
    if (work.has_bad_point) {
        TRY(potential_read(call, "points", points, &survey.points));
    }
    kdelb_audit_info total = {0};
    for (size_t task = 0; task < tasks; task++) {
        total.leaks += work.findings[task].leaks;
        total.largest_hidden_link =
            greater(total.largest_hidden_link, work.findings[task].largest_hidden_link);
    }
    sized_write(info, &total, sizeof total);
    return KDELB_OK;
}

kdelb_status kdelb_hard_audit(const kdelb_hard *hard, uint64_t round, kdelb_array points,
                              kdelb_audit_info *info)
{
    scope call;
    scope_begin(&call, hard ? &hard->settings : NULL);
    return scope_end(&call, hard_audit(&call, hard, round, points, info));
}
