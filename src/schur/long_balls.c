/* A centre is a window of limbs with a nonzero top, so exponents count limbs and sums need no
 * shifts. Whatever falls below the window goes into the radius. */
#include "src/schur/long_balls.h"

#include <math.h>
#include <stdlib.h>

#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/vector/cpu.h"
#include "src/schur/bound.h"

static const int64_t MOST_EXPONENT = INT64_C(1) << 58;

/* These pass to all that is computed from a ball. */
enum {
    UNBOUNDED = 1,
    OUT_OF_RANGE = 2 | UNBOUNDED,
    VANISHED = 4 /* something fell below the range, but the ball still encloses its value */
};

typedef struct long_ball {
    mp_limb_t *limbs;
    mp_limb_t *scratch; /* four windows long, and shared */
    int64_t width, exponent;
    int64_t first;      /* the lowest limb that is not zero, or else the top one */
    bound size, radius; /* size is that of the centre, to 2^-47 */
    bool is_negative;
    unsigned faults;
} long_ball;

/* A signed number, limbs B^exponent for the limbs' base B. */
typedef struct term {
    const mp_limb_t *limbs;
    int64_t count, exponent;
    bool is_negative;
} term;

static inline bool is_zero(const long_ball *x)
{
    return x->limbs[x->width - 1] == 0;
}

/* The centre without its low zeros, which makes a short variable cheap. */
static inline term centre_of(const long_ball *x)
{
    return (term){x->limbs + x->first, x->width - x->first, x->exponent + x->first, x->is_negative};
}

/* Moves the window up by so many limbs, or down, and returns whether that lost anything. */
static bool move_window(long_ball *x, int64_t rise)
{
    bool has_lost = false;
    for (int64_t i = 0; i < rise && i < x->width; i++) {
        has_lost |= x->limbs[i] != 0;
    }
    for (int64_t step = 0; step < x->width; step++) {
        const int64_t i = rise > 0 ? step : x->width - 1 - step;
        x->limbs[i] = i + rise >= 0 && i + rise < x->width ? x->limbs[i + rise] : 0;
    }
    x->exponent += rise;
    return has_lost;
}

/* Adds a term to the centre, and returns a bound on what was lost. */
SPECIALISED bound add_term(long_ball *sum, term x)
{
    x.count -= x.limbs[x.count - 1] == 0;
    if (x.count == 0 || x.limbs[x.count - 1] == 0) {
        return NO_SIZE;
    }
    const int64_t width = sum->width;
    const int64_t rise = x.exponent + x.count - (sum->exponent + width);
    int losses = 0;
    if (is_zero(sum)) {
        sum->exponent += rise;
        sum->is_negative = x.is_negative;
    } else if (rise > 0) {
        losses += move_window(sum, rise);
    }
    const int64_t below = sum->exponent > x.exponent ? sum->exponent - x.exponent : 0;
    const int64_t offset = x.exponent + below - sum->exponent;
    mp_limb_t *window = sum->limbs + offset;
    losses += below > 0;
    if (below < x.count && sum->is_negative == x.is_negative) {
        if (mpn_add(window, window, width - offset, x.limbs + below, x.count - below)) {
            losses += move_window(sum, 1);
            sum->limbs[width - 1] = 1;
        }
    } else if (below < x.count &&
               mpn_sub(window, window, width - offset, x.limbs + below, x.count - below)) {
        mpn_neg(sum->limbs, sum->limbs, width);
        sum->is_negative = x.is_negative;
    }
    const bound lost = losses ? (bound){losses, GMP_NUMB_BITS * sum->exponent} : NO_SIZE;
    int64_t used = width;
    while (used > 0 && sum->limbs[used - 1] == 0) {
        used--;
    }
    if (used < width) {
        move_window(sum, used - width);
    }
    return lost;
}

static void clear(long_ball *x)
{
    memset(x->limbs, 0, (size_t)x->width * sizeof *x->limbs);
    x->exponent = 0;
    x->first = x->width - 1;
    x->size = NO_SIZE;
    x->radius = NO_SIZE;
    x->faults = 0;
}

/* A ball too small for the range still has a bound, and may yet be lost beside a larger one. */
static void leave_range(long_ball *x)
{
    const int64_t exponent = bound_settled(bound_sum(x->size, x->radius)).exponent + 1;
    const bool is_huge = x->size.exponent > MOST_EXPONENT / 2;
    const unsigned faults = x->faults;
    clear(x);
    if (exponent < -MOST_EXPONENT / 2) {
        x->radius = (bound){1, -MOST_EXPONENT / 2};
        x->faults = faults | VANISHED;
    } else {
        x->faults = faults | (is_huge ? OUT_OF_RANGE : UNBOUNDED);
    }
}

/* Adds a term to the centre, and sets the rest of the ball. */
SPECIALISED void finish(long_ball *out, term x, bound inherited, unsigned faults)
{
    out->radius = bound_settled(bound_sum(inherited, add_term(out, x)));
    const int64_t top = out->width - 1;
    out->size =
        bound_settled((bound){(double)out->limbs[top] + 0x1p-64 * (double)out->limbs[top - 1],
                              GMP_NUMB_BITS * (out->exponent + top)});
    int64_t first = 0;
    while (first < top && out->limbs[first] == 0) {
        first++;
    }
    out->first = first;
    out->faults = faults;
    if (llabs(out->exponent) > MOST_EXPONENT / GMP_NUMB_BITS ||
        (out->radius.mantissa > 0 && llabs(out->radius.exponent) > MOST_EXPONENT)) {
        leave_range(out);
    }
}

static inline term product_of(const long_ball *left, const long_ball *right)
{
    const term x = centre_of(left);
    const term y = centre_of(right);
    const term *longer = x.count >= y.count ? &x : &y;
    const term *shorter = x.count >= y.count ? &y : &x;
    if (shorter->count == 1) {
        left->scratch[longer->count] =
            mpn_mul_1(left->scratch, longer->limbs, longer->count, shorter->limbs[0]);
    } else {
        mpn_mul(left->scratch, longer->limbs, longer->count, shorter->limbs, shorter->count);
    }
    return (term){left->scratch, x.count + y.count, x.exponent + y.exponent,
                  x.is_negative != y.is_negative};
}

static inline bound product_radius(const long_ball *x, const long_ball *y)
{
    if (y->radius.mantissa == 0) {
        return bound_product(x->radius, y->size);
    }
    return bound_sum(bound_product(x->size, y->radius),
                     bound_product(x->radius, bound_sum(y->size, y->radius)));
}

static void set_integer(number *out, int64_t x)
{
    const mp_limb_t limb = (mp_limb_t)llabs(x);
    clear((long_ball *)out);
    finish((long_ball *)out, (term){&limb, 1, 0, x < 0}, NO_SIZE, 0);
}

static void set(number *out, const number *x)
{
    long_ball *to = (long_ball *)out;
    mp_limb_t *limbs = to->limbs;
    *to = *(const long_ball *)x;
    to->limbs = memmove(limbs, to->limbs, (size_t)to->width * sizeof *limbs);
}

static void subtract(number *out, const number *left, const number *right)
{
    const long_ball x = *(const long_ball *)left;
    const long_ball y = *(const long_ball *)right;
    mpn_copyi(y.scratch, y.limbs, y.width);
    set(out, left);
    finish((long_ball *)out, (term){y.scratch, y.width, y.exponent, !y.is_negative},
           bound_sum(x.radius, y.radius), x.faults | y.faults);
}

static void multiply(number *out, const number *left, const number *right)
{
    const long_ball *x = (const long_ball *)left;
    const long_ball *y = (const long_ball *)right;
    const term product = product_of(x, y);
    const bound radius = product_radius(x, y);
    const unsigned faults = x->faults | y->faults;
    clear((long_ball *)out);
    finish((long_ball *)out, product, radius, faults);
}

static void add_product(number *out, const number *left, const number *right, bool is_negated)
{
    long_ball *sum = (long_ball *)out;
    const long_ball *x = (const long_ball *)left;
    const long_ball *y = (const long_ball *)right;
    term product = product_of(x, y);
    product.is_negative ^= is_negated;
    finish(sum, product, bound_sum(sum->radius, product_radius(x, y)),
           sum->faults | x->faults | y->faults);
}

/* Whether the radius is below half the centre's size. */
static bool excludes_zero(const long_ball *x)
{
    return !(x->faults & UNBOUNDED) && !is_zero(x) && x->radius.exponent < x->size.exponent - 2;
}

static void divide(number *out, const number *left, const number *right)
{
    const long_ball x = *(const long_ball *)left;
    const long_ball y = *(const long_ball *)right;
    if (!excludes_zero(&y)) {
        clear((long_ball *)out);
        ((long_ball *)out)->faults = x.faults | y.faults | UNBOUNDED;
        return;
    }
    /* The dividend is padded so that the quotient has a limb more than the window. */
    const term divisor = centre_of(&y);
    mp_limb_t *dividend = x.scratch;
    mp_limb_t *limbs = dividend + 2 * x.width;
    mpn_zero(dividend, divisor.count);
    mpn_copyi(dividend + divisor.count, x.limbs, x.width);
    mpn_tdiv_qr(limbs, dividend, 0, dividend, divisor.count + x.width, divisor.limbs,
                divisor.count);
    const term quotient = {limbs, x.width + 1, x.exponent - divisor.count - divisor.exponent,
                           x.is_negative != y.is_negative};

    /* The quotient moves by at most (x.radius + |x| spread) / (|y| (1 - spread)). */
    const bound reciprocal = {1 / (y.size.mantissa * (1 - 0x1p-46)), -y.size.exponent};
    const bound spread = bound_settled(bound_product(y.radius, reciprocal));
    const bound growth = {1 / (1 - spread.mantissa * fraction_at(spread.exponent)), 0};
    bound radius = bound_product(bound_sum(x.radius, bound_product(x.size, spread)),
                                 bound_product(reciprocal, growth));
    if (!mpn_zero_p(dividend, divisor.count)) {
        radius = bound_sum(radius, (bound){1, GMP_NUMB_BITS * quotient.exponent});
    }
    clear((long_ball *)out);
    finish((long_ball *)out, quotient, radius, x.faults | y.faults);
}

static bool is_better_pivot(const number *left, const number *right)
{
    const long_ball *x = (const long_ball *)left;
    const long_ball *y = (const long_ball *)right;
    return excludes_zero(x) &&
           (!excludes_zero(y) || x->size.exponent > y->size.exponent ||
            (x->size.exponent == y->size.exponent && x->size.mantissa > y->size.mantissa));
}

const ring SCHUR_LONG_BALLS = {.size = sizeof(long_ball),
                               .set_integer = set_integer,
                               .set = set,
                               .subtract = subtract,
                               .multiply = multiply,
                               .divide = divide,
                               .add_product = add_product,
                               .determinant = schur_gaussian_determinant,
                               .is_better_pivot = is_better_pivot};

kdelb_status schur_long_balls_new(scope *call, size_t count, size_t bits, number **out)
{
    /* The top limb may hold a single bit. */
    const size_t width = pieces_of(bits, GMP_NUMB_BITS) + 1;
    long_ball *balls = NULL;
    ALLOCATE(call, balls, count);
    mp_limb_t *limbs = NULL;
    ALLOCATE_ZEROED(call, limbs, size_product(count + 4, width));
    for (size_t i = 0; i < count; i++) {
        balls[i] = (long_ball){.limbs = limbs + i * width,
                               .scratch = limbs + count * width,
                               .width = (int64_t)width,
                               .first = (int64_t)width - 1,
                               .size = NO_SIZE,
                               .radius = NO_SIZE};
    }
    *out = (number *)balls;
    return KDELB_OK;
}

void schur_long_ball_enclose(number *out, const interval *x)
{
    long_ball *ball = (long_ball *)out;
    clear(ball);
    if (!mpfr_regular_p(x->low) || labs(mpfr_get_exp(x->low)) > MOST_EXPONENT / 2) {
        ball->faults = interval_is_zero(x) ? 0 : OUT_OF_RANGE;
        return;
    }
    /* MPFR's significand is a fraction. Shifting it right makes its exponent whole limbs. */
    const int64_t count = (mpfr_get_prec(x->low) + GMP_NUMB_BITS - 1) / GMP_NUMB_BITS;
    const unsigned shift = (unsigned)(-mpfr_get_exp(x->low) & (GMP_NUMB_BITS - 1));
    mp_limb_t *limbs = ball->scratch;
    limbs[0] = 0;
    mpn_copyi(limbs + 1, mpfr_custom_get_significand(x->low), count);
    if (shift > 0) {
        mpn_rshift(limbs, limbs, count + 1, shift);
    }
    MPFR_DECL_INIT(width, 2);
    mpfr_sub(width, x->high, x->low, MPFR_RNDU);
    const int64_t top = (mpfr_get_exp(x->low) + shift) / GMP_NUMB_BITS;
    finish(ball, (term){limbs, count + 1, top - count - 1, mpfr_sgn(x->low) < 0},
           mpfr_zero_p(width) ? NO_SIZE : (bound){1, mpfr_get_exp(width)}, 0);
}

kdelb_status schur_store_long_ball(scope *call, destination to, const number *value, interval *room,
                                   bool *met)
{
    const long_ball *ball = (const long_ball *)value;
    if ((ball->faults & OUT_OF_RANGE) == OUT_OF_RANGE ||
        (ball->faults & VANISHED && ball->size.exponent < -MOST_EXPONENT / 4)) {
        return FAIL(
            call, KDELB_ERROR_RANGE,
            "the value for row %zu of out needs powers past the widest range, about 2^(2^57)",
            to.row);
    }
    mpz_t centre;
    mpz_roinit_n(centre, ball->limbs, ball->is_negative ? -ball->width : ball->width);
    mpfr_set_z_2exp(room->low, centre, GMP_NUMB_BITS * ball->exponent, MPFR_RNDD);
    mpfr_set_z_2exp(room->high, centre, GMP_NUMB_BITS * ball->exponent, MPFR_RNDU);
    MPFR_DECL_INIT(radius, 2);
    mpfr_set_ui_2exp(radius, ball->radius.mantissa > 0, ball->radius.exponent + 1, MPFR_RNDU);
    interval_widen(room, radius);
    room->is_undefined = ball->faults & UNBOUNDED;
    return schur_store_interval(call, to, room, met);
}
