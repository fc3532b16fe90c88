/* Theorem 3.2. Query l stretches the points by sqrt(alpha_l), and sets them sqrt(c_l) apart on an
 * extra axis, so that its answer for a target is row l of M times that target's counts.
 *
 * The roots are rounded so short that every coordinate is exact. The queries then belong to a
 * counting matrix with slightly different nodes, whose distance from M is enclosed beforehand. An
 * error e in each of its entries moves a count by at most n tau e. */
#include <float.h>

#include "lib/array/check.h"
#include "lib/array/convert.h"
#include "lib/array/element.h"
#include "lib/array/owned.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/exact/certify.h"
#include "lib/exact/reals.h"
#include "src/counting/system.h"
#include "src/reduction/query.h"

enum {
    /* The rounding of the points may move a count by this power of two, over 3. */
    DOUBLE_DRIFT_EXPONENT = -8,
    MPFR_DRIFT_EXPONENT = -22,
    /* Coordinates have this many bits more than the sums, at first. Each retry doubles them. */
    FIRST_EXTRA_BITS = 16,
    MOST_RETRIES = 4,
    TARGETS_PER_SOLVE = 1 << 16
};

/* Covers the rounding of log2_eps, which is below 2^24. */
static const double LOG_ROUNDING = 0x1p-26;

typedef struct reduction {
    const kdelb_counting *m;
    oracle_link link;
    mpfr_ptr stretches, offsets; /* one for each query */
    kdelb_array answers;         /* U: one row for each query */
} reduction;

static kdelb_status find_tolerance(scope *call, reduction *work)
{
    MPFR_DECL_INIT(threshold, 64);
    TRY(counting_threshold(call, work->m, work->link.points->y.count,
                           kdelb_view(KDELB_MPFR, threshold, 1, 1)));
    mpfr_log2(threshold, threshold, MPFR_RNDD);
    work->link.log2_eps = mpfr_get_d(threshold, MPFR_RNDD) - LOG_ROUNDING;
    if (-work->link.log2_eps > MOST_BITS >> MOST_RETRIES) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "the oracle would need %.3g bits, past the limit of %d", -work->link.log2_eps,
                    MOST_BITS >> MOST_RETRIES);
    }
    return KDELB_OK;
}

/* Rounds the length whose square, or for the Laplacian whose size, is `node`, and then replaces the
 * node by the one that this length gives. */
static void round_length(const kdelb_counting *m, interval *node, mpfr_ptr length)
{
    const double power = m->kernel.family->geometry == GEOMETRY_MANHATTAN ? 1 : 2;
    interval_power(node, node, 1 / power);
    mpfr_set(length, node->low, MPFR_RNDZ);
    interval_set_mpfr(node, length);
    interval_power(node, node, power);
}

/* Rounds one query's lengths, and finds the exponent of its row's distance from M's. */
static kdelb_status round_query(scope *call, const reduction *work, counting_nodes nodes,
                                size_t row, size_t bits, long *drift_exponent)
{
    const kdelb_counting *m = work->m;
    interval *exact = NULL;
    TRY(intervals_new(call, 2 * m->size + 2, bits, &exact));
    interval *rounded = exact + m->size;
    interval *alpha = rounded + m->size;
    interval *offset = alpha + 1;
    interval_set(alpha, &nodes.alpha[row]);
    interval_set(offset, &nodes.offset[row]);
    round_length(m, alpha, &work->stretches[row]);
    round_length(m, offset, &work->offsets[row]);
    TRY(counting_enclose_row(call, m, &nodes.alpha[row], &nodes.offset[row], KDELB_MPFR, exact));
    TRY(counting_enclose_row(call, m, alpha, offset, KDELB_MPFR, rounded));
    for (size_t p = 0; p < m->size; p++) {
        interval_subtract(&rounded[p], &rounded[p], &exact[p]);
    }
    *drift_exponent = intervals_exponent(rounded, m->size);
    return KDELB_OK;
}

static bool is_normal_double(mpfr_srcptr x)
{
    return mpfr_zero_p(x) || mpfr_get_exp(x) >= DBL_MIN_EXP;
}

/* Rounds every length for coordinates of this type and precision. Sets `*too_far` to the first row
 * for which that will not do, or to D + 1. */
static kdelb_status round_queries(scope *call, reduction *work, kdelb_type type, size_t bits,
                                  size_t *too_far)
{
    const kdelb_counting *m = work->m;
    const int greatest = work->link.points->greatest;
    const size_t whole_bits = greatest > 1 ? (size_t)ceil(log2(greatest)) : 0;
    const double allowed =
        work->link.log2_eps + (type == KDELB_F64 ? DOUBLE_DRIFT_EXPONENT : MPFR_DRIFT_EXPONENT);
    TRY(reals_new(call, 2 * m->size, bits - whole_bits, &work->stretches));
    work->offsets = work->stretches + m->size;
    const size_t outer_mark = memory_mark(call);
    counting_nodes nodes;
    TRY(counting_enclose_nodes(call, m, certify_first_bits(bits), &nodes));
    for (*too_far = 0; *too_far < m->size; ++*too_far) {
        const size_t mark = memory_mark(call);
        long drift_exponent = 0;
        TRY(scope_poll(call));
        TRY(round_query(call, work, nodes, *too_far, certify_first_bits(bits), &drift_exponent));
        memory_release(call, mark);
        if ((double)drift_exponent > allowed ||
            (type == KDELB_F64 && !(is_normal_double(&work->stretches[*too_far]) &&
                                    is_normal_double(&work->offsets[*too_far])))) {
            break;
        }
    }
    memory_release(call, outer_mark);
    return KDELB_OK;
}

/* Chooses the coarsest coordinates that will do, and makes the arrays. */
static kdelb_status plan_queries(scope *call, reduction *work)
{
    const size_t size = work->m->size;
    kdelb_type type = KDELB_F64;
    size_t bits = DBL_MANT_DIG;
    size_t too_far = 0;
    if (query_fits_double(work->link.log2_eps)) {
        TRY(round_queries(call, work, type, bits, &too_far));
    }
    for (size_t retry = 0; too_far < size && retry < MOST_RETRIES; retry++) {
        type = KDELB_MPFR;
        bits = (query_sum_bits(work->link.log2_eps) + FIRST_EXTRA_BITS) << retry;
        TRY(round_queries(call, work, type, bits, &too_far));
    }
    if (too_far < size) {
        return FAIL(call, KDELB_ERROR_ACCURACY,
                    "points of %zu bits cannot reproduce row %zu of the counting matrix, as "
                    "happens when a distance falls on a jump of the kernel",
                    bits, too_far);
    }
    TRY(query_prepare(call, &work->link, type, bits, work->m->has_offsets));
    return array_allocate(call, type, size, work->link.sums.rows,
                          query_sum_bits(work->link.log2_eps), &work->answers);
}

static kdelb_status ask_query(scope *call, const void *shared, void *workspace, size_t row)
{
    (void)workspace;
    const reduction *work = shared;
    TRY(query_ask(call, &work->link, &work->stretches[row], &work->offsets[row]));
    return array_convert(
        call, work->link.sums, "the sums",
        kdelb_view(work->answers.type, element_at(work->answers, row, 0), work->answers.cols, 1));
}

static kdelb_status store_count(scope *call, kdelb_array counts, size_t row, size_t p, double count)
{
    if (counts.type == KDELB_I64) {
        *(int64_t *)element_at(counts, row, p) = (int64_t)count;
        return KDELB_OK;
    }
    return array_convert(call, kdelb_f64(&count, 1, 1), "counts", element_view(counts, row, p));
}

static kdelb_status refuse_row(scope *call, size_t row, double points)
{
    return FAIL(call, KDELB_ERROR_CALLBACK,
                "the oracle broke its promise: row %zu of counts is not a split of %.0f points",
                row, points);
}

/* Solves in double, which is within 1e-12 n, and rounds. */
static kdelb_status recover_whole_counts(scope *call, const reduction *work, span targets,
                                         double *real, kdelb_array counts)
{
    const size_t size = work->m->size;
    const double points = (double)work->link.points->y.count;
    kdelb_array answers = work->answers;
    answers.data = element_at(answers, 0, targets.first);
    answers.cols = targets.count;
    const kdelb_status status = counting_solve(
        call, work->m, answers, array_transposed(kdelb_f64(real, targets.count, size)));
    if (status == KDELB_ERROR_RANGE) {
        return FAIL(call, KDELB_ERROR_CALLBACK,
                    "the oracle broke its promise: its sums give counts beyond double's range");
    }
    TRY(status);
    for (size_t i = 0; i < targets.count; i++) {
        double total = 0;
        for (size_t p = 0; p < size; p++) {
            const double count = round(real[i * size + p]);
            if (count < 0 || count > points) {
                return refuse_row(call, targets.first + i, points);
            }
            total += count;
            TRY(store_count(call, counts, targets.first + i, p, count));
        }
        if (total != points) {
            return refuse_row(call, targets.first + i, points);
        }
    }
    return KDELB_OK;
}

static kdelb_status recover_counts(scope *call, const reduction *work, kdelb_array counts)
{
    if (counts.type != KDELB_I64) {
        return counting_solve(call, work->m, work->answers, array_transposed(counts));
    }
    double *real = NULL;
    ALLOCATE(call, real, size_min(counts.rows, TARGETS_PER_SOLVE) * counts.cols);
    for (size_t piece = 0; piece < pieces_of(counts.rows, TARGETS_PER_SOLVE); piece++) {
        TRY(recover_whole_counts(call, work, piece_at(counts.rows, TARGETS_PER_SOLVE, piece), real,
                                 counts));
    }
    return KDELB_OK;
}

static kdelb_status check_arrays(scope *call, const kdelb_counting *m, kdelb_array x, kdelb_array y,
                                 kdelb_array *counts)
{
    TRY(whole_points_check(call, x, y));
    TRY(array_check_shape(call, "counts", counts, x.rows, m->size));
    if (counts->type == KDELB_U8 || counts->type == KDELB_MPQ) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED, "counts is %s: use I64, F64, F32 or MPFR",
                    element_type_name(counts->type));
    }
    TRY(array_check_distinct(call, "counts", *counts));
    TRY(array_check_apart(call, "counts", *counts, "x", x));
    return array_check_apart(call, "counts", *counts, "y", y);
}

static kdelb_status distance_counts(scope *call, const kdelb_counting *m, oracle_link link,
                                    kdelb_array x, kdelb_array y, kdelb_array counts)
{
    REQUIRE(call, m, "m is null");
    whole_points points;
    TRY(check_arrays(call, m, x, y, &counts));
    TRY(whole_points_read(call, x, y, m->size - 1, &points));
    if (x.rows == 0 || y.rows == 0) {
        for (size_t at = 0; at < counts.rows * counts.cols; at++) {
            TRY(store_count(call, counts, at / counts.cols, at % counts.cols, 0));
        }
        return KDELB_OK;
    }
    if (m->kernel.family->geometry == GEOMETRY_MANHATTAN &&
        lattice_reach(points.x, points.y, true) != lattice_reach(points.x, points.y, false)) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the Laplacian sees squared distances only where x and y differ by at most 1 "
                    "on each axis, as 0/1 points do");
    }
    link.kernel = &m->kernel;
    link.points = &points;
    reduction work = {.m = m, .link = link};
    TRY(find_tolerance(call, &work));
    TRY(plan_queries(call, &work));
    const double seconds = (double)m->size * query_seconds(&work.link);
    /* As much again is set aside for the solve. */
    scope_expect(call, 2 * seconds);
    TRY(parallel_for(call, &(job){.tasks = m->size,
                                  .seconds = seconds,
                                  .shared = &work,
                                  .run = ask_query,
                                  .calls_back = true}));
    return recover_counts(call, &work, counts);
}

kdelb_status kdelb_distance_counts(const kdelb_counting *m, kdelb_kde_fn oracle, void *user,
                                   kdelb_array x, kdelb_array y, kdelb_array counts)
{
    scope call;
    scope_begin(&call, m ? &m->settings : NULL);
    const oracle_link link = {.function = oracle, .user = user};
    return scope_end(&call, distance_counts(&call, m, link, x, y, counts));
}
