/* The one driver for what needs M's inverse or determinant. It chooses a solver and a precision,
 * and derives what the solver lacks. */
#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/exact/certify.h"
#include "src/counting/product.h"
#include "src/counting/results.h"
#include "src/counting/solver.h"

enum {
    /* LAPACK's refined solutions lose about 2 log2 tau of their 106 bits. */
    MOST_LAPACK_LOG_TAU = 36,
    LAPACK_ENTRY_BITS = 127,
    /* The factoring solver's bounds give away this many factors of D + 1. */
    FACTORING_LOSSES = 3,
    LEAST_COLUMNS_AT_ONCE = 512
};

typedef struct attempt {
    const kdelb_counting *m;
    const solver *method;
    const void *state;
    size_t bits;
} attempt;

typedef struct request request;
typedef kdelb_status goal_fn(scope *call, const attempt *with, const request *asked, bool *met);

/* What the attempts have learnt of a matrix that they could not invert. */
typedef struct findings {
    bool sought_proof, is_singular;
    size_t unresolved_bits; /* of the last attempt, if it could not */
} findings;

struct request {
    const kdelb_counting *m;
    goal_fn *goal;
    kdelb_array rhs, out;
    uint64_t points; /* for the threshold; zero for tau itself */
    findings *found;
};

static kdelb_status enclose_inverse(scope *call, const attempt *with, interval **out)
{
    const size_t size = with->m->size;
    TRY(intervals_new(call, size * size, with->bits, out));
    if (with->method->inverse) {
        return with->method->inverse(call, with->state, *out);
    }
    counting_set_identity(*out, size);
    return with->method->solve(call, with->state, *out, size);
}

/* With the signs of a checkerboard, one solve adds up every row of |M^-1|. */
static kdelb_status enclose_tau(scope *call, const attempt *with, interval *out)
{
    if (with->method->tau) {
        return with->method->tau(call, with->state, out);
    }
    const size_t size = with->m->size;
    interval *columns = NULL;
    if (with->m->is_sign_regular) {
        TRY(intervals_new(call, size, with->bits, &columns));
        for (size_t rank = 0; rank < size; rank++) {
            interval_set_integer(&columns[with->m->order[rank]], rank % 2 ? -1 : 1);
        }
        TRY(with->method->solve_for_signs
                ? with->method->solve_for_signs(call, with->state, columns)
                : with->method->solve(call, with->state, columns, 1));
    } else {
        TRY(enclose_inverse(call, with, &columns));
    }
    for (size_t p = 0; p < size; p++) {
        TRY(scope_poll(call));
        interval_abs(&columns[p], &columns[p]);
        for (size_t col = 1; !with->m->is_sign_regular && col < size; col++) {
            interval *entry = &columns[col * size + p];
            interval_abs(entry, entry);
            interval_add(&columns[p], &columns[p], entry);
        }
        interval_max(out, out, &columns[p]);
    }
    return KDELB_OK;
}

static kdelb_status find_tau(scope *call, const attempt *with, const request *asked, bool *met)
{
    interval *value = NULL;
    TRY(intervals_new(call, 2, with->bits, &value));
    TRY(enclose_tau(call, with, value));
    if (asked->points > 0) {
        MPFR_DECL_INIT(points, 64);
        mpfr_set_uj(points, asked->points, MPFR_RNDN);
        interval_set_mpfr(value + 1, points);
        interval_multiply(value, value, value + 1);
        interval_multiply_double(value, value, 3);
        interval_power(value, value, -1);
    }
    return counting_store(call, "out", asked->out, 0, 0, value, met);
}

static kdelb_status find_determinant(scope *call, const attempt *with, const request *asked,
                                     bool *met)
{
    interval *value = NULL;
    TRY(intervals_new(call, 1, with->bits, &value));
    TRY(with->method->determinant(call, with->state, value));
    return counting_store(call, "out", asked->out, 0, 0, value, met);
}

static kdelb_status store_columns(scope *call, kdelb_array out, span cols, interval *values,
                                  bool *met)
{
    for (size_t col = 0; *met && col < cols.count; col++) {
        TRY(scope_poll(call));
        TRY(counting_store_column(call, out, cols.first + col, values + col * out.rows, met));
    }
    return KDELB_OK;
}

static kdelb_status find_inverse(scope *call, const attempt *with, const request *asked, bool *met)
{
    interval *inverse = NULL;
    TRY(enclose_inverse(call, with, &inverse));
    return store_columns(call, asked->out, (span){0, with->m->size}, inverse, met);
}

static kdelb_status find_solution(scope *call, const attempt *with, const request *asked, bool *met)
{
    const size_t size = with->m->size;
    const size_t total = asked->rhs.cols;
    const size_t piece = size_min(size_max(size, LEAST_COLUMNS_AT_ONCE), total);
    inverse_product product = {0};
    interval *columns = NULL;
    /* A product costs a third of a solve or less, so many columns repay the inverse. */
    if (with->method->inverse && total > 2 * size) {
        interval *inverse = NULL;
        TRY(enclose_inverse(call, with, &inverse));
        TRY(inverse_product_new(call, inverse, size, &product));
    }
    TRY(intervals_new(call, size * piece, with->bits, &columns));
    const double start = call->seconds_done;
    for (size_t index = 0; *met && index < pieces_of(total, piece); index++) {
        const size_t mark = memory_mark(call);
        const span cols = piece_at(total, piece, index);
        for (size_t at = 0; at < size * cols.count; at++) {
            element_enclose(asked->rhs, at % size, cols.first + at / size, &columns[at]);
        }
        TRY(product.inverse ? inverse_product_apply(call, &product, columns, cols.count)
                            : with->method->solve(call, with->state, columns, cols.count));
        TRY(store_columns(call, asked->out, cols, columns, met));
        const double done = (double)(cols.first + cols.count);
        scope_expect(call, (call->seconds_done - start) * ((double)total / done - 1));
        memory_release(call, mark);
    }
    return KDELB_OK;
}

static const solver *closed_form_of(const kdelb_counting *m)
{
    if (m->traits.is_exponential) {
        return &VANDERMONDE_SOLVER;
    }
    return m->traits.cauchy_power > 0 && m->is_sign_regular ? &CAUCHY_SOLVER : NULL;
}

static kdelb_status attempt_by(scope *call, const solver *method, const request *asked, size_t bits,
                               bool *met)
{
    void *state = NULL;
    TRY(method->prepare(call, asked->m, bits, &state));
    asked->found->unresolved_bits = state ? 0 : bits;
    *met = state != NULL;
    return state ? asked->goal(call, &(attempt){asked->m, method, state, bits}, asked, met)
                 : KDELB_OK;
}

static kdelb_status attempt_request(scope *call, const void *problem, size_t bits, bool *met)
{
    const request *asked = problem;
    findings *found = asked->found;
    const solver *closed_form = closed_form_of(asked->m);
    const solver *dense = bits == EXACT ? &RATIONAL_SOLVER : &FACTORING_SOLVER;
    TRY(attempt_by(call, closed_form ? closed_form : dense, asked, bits, met));
    if (found->unresolved_bits > 0 && !found->sought_proof) {
        found->sought_proof = true;
        TRY(counting_prove_singular(call, asked->m, &found->is_singular));
        *met = found->is_singular;
    }
    return KDELB_OK;
}

/* The bits that cancellation is likely to cost. A closed form loses none but in a solve. */
static kdelb_status expect_loss(scope *call, const request *asked, double *bits)
{
    const kdelb_counting *m = asked->m;
    if (!closed_form_of(m)) {
        return counting_guess_log_tau(call, m, bits);
    }
    *bits = 0;
    if (asked->goal == find_solution) {
        const size_t mark = memory_mark(call);
        void *state = NULL;
        interval *tau = NULL;
        TRY(closed_form_of(m)->prepare(call, m, LAPACK_ENTRY_BITS, &state));
        TRY(intervals_new(call, 1, LAPACK_ENTRY_BITS, &tau));
        TRY(closed_form_of(m)->tau(call, state, tau));
        const long exponent = interval_exponent(tau);
        *bits = exponent > 0 && exponent < MOST_BITS ? (double)exponent : 0;
        memory_release(call, mark);
    }
    return KDELB_OK;
}

/* An attempt outside the certify loop. */
static kdelb_status attempt_once(scope *call, const solver *method, const request *asked,
                                 size_t bits, bool *met)
{
    const size_t mark = memory_mark(call);
    TRY(attempt_by(call, method, asked, bits, met));
    memory_release(call, mark);
    return KDELB_OK;
}

static kdelb_status answer_inexactly(scope *call, const request *asked)
{
    const solver *closed_form = closed_form_of(asked->m);
    const bool is_factored = !closed_form;
    const size_t least_bits = certify_first_bits(kdelb_array_bits(asked->out));
    double loss = 0;
    bool met = false;
    TRY(expect_loss(call, asked, &loss));
    /* Many solves gain from LAPACK even where there is a closed form. */
    if ((is_factored || asked->rhs.cols > asked->m->size) && loss <= MOST_LAPACK_LOG_TAU &&
        element_is_hardware_float(asked->out.type) && asked->goal != find_determinant &&
        asked->m->size <= MOST_FACTORED_DISTANCE + 1) {
        TRY(attempt_once(call, &LAPACK_SOLVER, asked, LAPACK_ENTRY_BITS, &met));
    } else if (closed_form && loss > 4 * (double)least_bits && asked->rhs.cols <= asked->m->size) {
        /* Most right-hand sides cancel nothing, and finding that out costs little. */
        TRY(attempt_once(call, closed_form, asked, least_bits, &met));
    }
    if (met) {
        return KDELB_OK;
    }
    loss += is_factored ? FACTORING_LOSSES * log2((double)asked->m->size) : 0;
    if (loss > MOST_BITS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "inverting this matrix needs about %.3g bits, past the limit of %d", loss,
                    MOST_BITS);
    }
    return certify(call, kdelb_array_bits(asked->out) + (size_t)loss, attempt_request, asked);
}

static kdelb_status answer(scope *call, request asked)
{
    const kdelb_counting *m = asked.m;
    const bool is_determinant = asked.goal == find_determinant;
    if (m->twins[1] > 0) {
        return is_determinant
                   ? counting_store_zero(call, asked.out)
                   : FAIL(call, KDELB_ERROR_SINGULAR,
                          "the counting matrix is singular: rows %zu and %zu are proportional",
                          m->twins[0], m->twins[1]);
    }
    if (!closed_form_of(m) && m->size > MOST_FACTORED_DISTANCE + 1) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "D is %zu, past the limit of %d for a matrix with no closed form", m->size - 1,
                    MOST_FACTORED_DISTANCE);
    }
    findings found = {0};
    asked.found = &found;
    TRY(scope_poll(call));
    const kdelb_status status = asked.out.type == KDELB_MPQ
                                    ? certify(call, EXACT, attempt_request, &asked)
                                    : answer_inexactly(call, &asked);
    if (status == KDELB_ERROR_ACCURACY && found.unresolved_bits > 0 && !m->is_sign_regular) {
        return FAIL(call, KDELB_ERROR_SINGULAR,
                    "the counting matrix is singular, or too nearly so for %zu bits to tell",
                    found.unresolved_bits);
    }
    if (status != KDELB_OK || !found.is_singular) {
        return status;
    }
    return is_determinant ? counting_store_zero(call, asked.out)
                          : FAIL(call, KDELB_ERROR_SINGULAR, "the counting matrix is singular");
}

kdelb_status counting_determinant(scope *call, const kdelb_counting *m, kdelb_array out)
{
    return answer(call, (request){.m = m, .goal = find_determinant, .out = out});
}

kdelb_status counting_tau(scope *call, const kdelb_counting *m, kdelb_array out)
{
    return answer(call, (request){.m = m, .goal = find_tau, .out = out});
}

kdelb_status counting_threshold(scope *call, const kdelb_counting *m, uint64_t n, kdelb_array out)
{
    return answer(call, (request){.m = m, .goal = find_tau, .out = out, .points = n});
}

kdelb_status counting_inverse(scope *call, const kdelb_counting *m, kdelb_array out)
{
    return answer(call, (request){.m = m, .goal = find_inverse, .out = out});
}

kdelb_status counting_solve(scope *call, const kdelb_counting *m, kdelb_array rhs, kdelb_array out)
{
    if (rhs.cols == 0) {
        return KDELB_OK;
    }
    return answer(call, (request){.m = m, .goal = find_solution, .rhs = rhs, .out = out});
}
