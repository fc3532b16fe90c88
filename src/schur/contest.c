/* Each formula that the method allows enters twice: in integers, which always settle the value, and
 * in balls, which settle it unless it cancels past their precision. The cheapest entrant runs,
 * and if it fails it enters again at twice the precision. So a value costs a small multiple of its
 * best route, without knowing beforehand how far it cancels or whether it is zero. */
#include "src/schur/contest.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/exact/eliminate.h"
#include "lib/numeric/rounding.h"
#include "src/schur/long_balls.h"

enum {
    GUARD_BITS = 24,
    MOST_CANCELLED_BITS = 1 << 16
};

/* What a sum with a product of balls takes beyond the product of their centres. */
static const double SECONDS_PER_LONG_BALL_STEP = 10e-9;
static const double SECONDS_PER_ATTEMPT = 1e-6;
static const double BYTES_PER_LONG_BALL = 96; /* beside its bits */

typedef struct entrant {
    const recipe *plan;
    size_t bits;    /* EXACT for integers */
    double seconds; /* infinite if it cannot run */
} entrant;

kdelb_status schur_contest_new(scope *call, shape form, kdelb_schur_method method, kdelb_array x,
                               const packed *doubles, contest *out)
{
    *out = (contest){.form = form, .method = method};
    TRY(schur_row_new(call, x, doubles, form.cells, &out->row));
    return intervals_new(call, 1, EXACT, &out->exact_value);
}

/* On variables of like size, elimination of order n is found to lose about 2.5 n log2 n bits. */
static size_t first_precision(const workload *load, size_t wanted_bits)
{
    const size_t lost = 5 * load->order * (size_t)(64 - __builtin_clzll(load->order | 1)) / 2;
    return GMP_NUMB_BITS * pieces_of(wanted_bits + GUARD_BITS + lost, GMP_NUMB_BITS);
}

static double ball_seconds(const workload *load, size_t bits, double variable_bits)
{
    const double length = (double)bits;
    const double all = workload_operations(load);
    return SECONDS_PER_ATTEMPT + SECONDS_PER_LONG_BALL_STEP * all +
           load->steps * integer_product_seconds(length, lesser(length, variable_bits)) +
           (all - load->steps) * integer_product_seconds(length, length);
}

double schur_contest_seconds(const workload *load, size_t wanted_bits)
{
    return ball_seconds(load, first_precision(load, wanted_bits), DBL_MANT_DIG);
}

static entrant in_balls(const scope *call, const contest *work, const recipe *plan, size_t bits)
{
    const double bytes = (double)plan->load.numbers * (BYTES_PER_LONG_BALL + (double)bits / 8);
    const double seconds =
        ball_seconds(&plan->load, bits, work->row.doubles ? DBL_MANT_DIG : INFINITY);
    return (entrant){plan, bits, schur_has_memory(call, bytes) ? seconds : INFINITY};
}

/* Roughly the length of a symmetric polynomial of this degree, whose terms number at most
 * m^degree, and at most degree^(m l). */
static double polynomial_bits(const contest *work, double degree)
{
    const size_t m = work->row.count;
    const double by_cells = degree * (64 - __builtin_clzll(m));
    const double by_variables = 64 * (double)m * (double)work->form.length;
    return degree * work->row.integer_bits + lesser(by_cells, by_variables);
}

static double exact_bits(const contest *work)
{
    const double cells = (double)work->form.cells;
    return greater(polynomial_bits(work, cells), cells * work->row.denominator_bits);
}

static entrant in_integers(const scope *call, const contest *work, const recipe *plan)
{
    entrant entry = {plan, EXACT, INFINITY};
    if (!work->row.has_integers) {
        return entry;
    }
    const workload *load = &plan->load;
    const double value = exact_bits(work);
    const double entries = polynomial_bits(work, load->entry_degree);
    const double determinant = polynomial_bits(work, load->determinant_degree);
    /* Bareiss's method leaves minors in the matrix, of up to twice the entries' mean length. */
    const double bytes = (double)load->numbers * (sizeof(mpz_t) + entries / 16) +
                         (double)load->order * determinant / 4;
    if (greater(value, determinant) <= MOST_BITS && schur_has_memory(call, bytes)) {
        entry.seconds = load->steps * integer_product_seconds(entries / 2, work->row.integer_bits) +
                        load->products * integer_product_seconds(entries / 2, entries / 8) +
                        integer_determinant_seconds(size_max(load->order, 1), determinant) +
                        2 * integer_product_seconds(value / 2, value / 2);
    }
    return entry;
}

static instance instance_for(contest *work, const recipe *plan, const void *x)
{
    if (plan->rule->needs_twins) {
        schur_find_twins(&work->row);
    }
    return (instance){work->form, work->row.count, x, work->row.twin};
}

/* Divides an integer by denominator^cells. Their common factor is usually that of a far lower
 * power, and factors of two, which are all that floating-point variables bring, need no search. */
static void restore_denominator(mpq_ptr value, mpz_srcptr denominator, uint64_t cells, mpz_ptr odd)
{
    mpz_ptr top = mpq_numref(value);
    mpz_ptr bottom = mpq_denref(value);
    mpz_ptr common = odd + 1;
    const mp_bitcnt_t twos = mpz_scan1(denominator, 0);
    mpz_tdiv_q_2exp(odd, denominator, twos);
    mpz_set_ui(bottom, 1);
    if (mpz_cmp_ui(odd, 1) != 0) {
        /* It is whole once the power has a factor of `odd` to spare. */
        uint64_t power = pieces_of(GMP_NUMB_BITS / 2, mpz_sizeinbase(odd, 2));
        for (bool is_whole = false; !is_whole; power *= 4) {
            mpz_pow_ui(bottom, odd, size_min(power, cells));
            mpz_gcd(common, top, bottom);
            mpz_divexact(bottom, bottom, common);
            is_whole = power >= cells || mpz_divisible_p(bottom, odd);
        }
        mpz_divexact(top, top, common);
        mpz_pow_ui(bottom, odd, cells);
        mpz_divexact(bottom, bottom, common);
    }
    mpq_div_2exp(value, value, twos * cells);
}

static kdelb_status run_integers(scope *call, contest *work, const recipe *plan, destination to)
{
    if (work->room_count < plan->load.numbers) {
        memory_free(call, work->room);
        TRY(integers_new(call, plan->load.numbers, &work->room));
        work->room_count = plan->load.numbers;
    }
    mpq_ptr value = work->exact_value->ratio;
    TRY(schur_follow(call, plan, &SCHUR_INTEGERS, instance_for(work, plan, work->row.integers),
                     (number *)work->room, (number *)mpq_numref(value)));
    restore_denominator(value, work->row.denominator, (uint64_t)work->form.cells, work->room);
    return schur_store_ratio(call, to, value);
}

static kdelb_status run_balls(scope *call, contest *work, entrant entry, destination to, bool *met)
{
    const size_t mark = memory_mark(call);
    const exact_row *row = &work->row;
    const ring *over = &SCHUR_LONG_BALLS;
    interval *enclosure = NULL;
    TRY(intervals_new(call, 1, entry.bits, &enclosure));
    number *x = NULL;
    TRY(schur_long_balls_new(call, row->count + 1 + entry.plan->load.numbers, entry.bits, &x));
    for (size_t k = 0; k < row->count; k++) {
        element_enclose(row->x, row->row, row->columns[k], enclosure);
        schur_long_ball_enclose(number_at(over, x, k), enclosure);
    }
    number *value = number_at(over, x, row->count);
    TRY(schur_follow(call, entry.plan, over, instance_for(work, entry.plan, x),
                     number_at(over, value, 1), value));
    TRY(schur_store_long_ball(call, to, value, enclosure, met));
    memory_release(call, mark);
    return KDELB_OK;
}

/* Explains why no entrant is left. `failed_bits` is the greatest precision tried, or zero. */
static kdelb_status refuse(scope *call, const contest *work, destination to, double seconds,
                           size_t failed_bits)
{
    if (failed_bits > 0) {
        return FAIL(call, KDELB_ERROR_ACCURACY,
                    "the value at row %zu of x cancels past %zu bits, and is too long to form "
                    "exactly",
                    to.row, failed_bits);
    }
    const bool is_too_long = !work->row.has_integers || exact_bits(work) > MOST_BITS;
    if (to.out.type == KDELB_MPQ && is_too_long) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "the exact value at row %zu of x, of degree %" PRId64
                    ", is past the limit of %d bits: use MPFR",
                    to.row, work->form.cells, MOST_BITS);
    }
    if (isinf(seconds)) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "a shape of %" PRId64 " cells in %zu variables is past the memory limit, at "
                    "row %zu of x",
                    work->form.cells, work->row.count, to.row);
    }
    return FAIL(call, KDELB_ERROR_LIMIT,
                "a shape of %" PRId64 " cells in %zu variables would take about %.2g seconds at "
                "row %zu of x, past the limit of %g",
                work->form.cells, work->row.count, seconds, to.row, MOST_SCHUR_SECONDS);
}

static kdelb_status hold_contest(scope *call, contest *work, destination to)
{
    const size_t wanted = element_bits(to.out, to.row, 0);
    entrant entrants[2 * MOST_FORMULAS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < work->recipe_count; i++) {
        const recipe *plan = &work->recipes[i];
        entrants[count++] = in_integers(call, work, plan);
        if (wanted != EXACT) {
            entrants[count++] = in_balls(call, work, plan, first_precision(&plan->load, wanted));
        }
    }
    for (size_t failed_bits = 0;;) {
        entrant *best = entrants;
        for (size_t i = 1; i < count; i++) {
            best = entrants[i].seconds < best->seconds ? &entrants[i] : best;
        }
        if (!best->plan || best->seconds > MOST_SCHUR_SECONDS) {
            return refuse(call, work, to, best->seconds, failed_bits);
        }
        if (best->bits == EXACT) {
            return run_integers(call, work, best->plan, to);
        }
        bool met = false;
        TRY(run_balls(call, work, *best, to, &met));
        if (met) {
            return KDELB_OK;
        }
        failed_bits = size_max(failed_bits, best->bits);
        if (best->bits > wanted + MOST_CANCELLED_BITS) {
            best->seconds = INFINITY;
        } else {
            *best = in_balls(call, work, best->plan, 2 * best->bits);
        }
    }
}

kdelb_status schur_contest_run(scope *call, contest *work, destination to)
{
    schur_row_load(&work->row, to.row);
    const size_t count = work->row.count;
    if (count < work->form.length) {
        return schur_store_truth(call, to, false);
    }
    if (count != work->planned_variables) {
        work->recipe_count = schur_recipes(work->method, work->form, count, work->recipes);
        work->planned_variables = count;
    }
    return hold_contest(call, work, to);
}
