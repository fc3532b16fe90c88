#include "src/schur/ring.h"

#include "lib/exact/eliminate.h"

void schur_power(const ring *over, number *out, const number *x, uint64_t exponent)
{
    if (exponent == 0) {
        over->set_integer(out, 1);
        return;
    }
    over->set(out, x);
    for (int bit = 62 - __builtin_clzll(exponent); bit >= 0; bit--) {
        over->multiply(out, out, out);
        if (exponent >> bit & 1) {
            over->multiply(out, out, x);
        }
    }
}

void schur_exchange(const ring *over, number *left, number *right, size_t count)
{
    char *restrict first = (char *)left;
    char *restrict second = (char *)right;
    const size_t bytes = count * over->size;
    for (size_t i = 0; i < bytes; i++) {
        const char held = first[i];
        first[i] = second[i];
        second[i] = held;
    }
}

/* Brings the best pivot to the top of a block of `size` rows, and returns whether it moved. */
static bool exchange_rows(const ring *over, number *block, size_t size, size_t width)
{
    number *best = block;
    for (size_t row = 1; over->is_better_pivot && row < size; row++) {
        number *candidate = number_at(over, block, row * width);
        best = over->is_better_pivot(candidate, best) ? candidate : best;
    }
    if (best != block) {
        schur_exchange(over, block, best, size);
    }
    return best != block;
}

kdelb_status schur_gaussian_determinant(scope *call, const ring *over, number *matrix, size_t order,
                                        number *out)
{
    bool is_odd = false;
    for (size_t step = 0; step + 1 < order; step++) {
        number *pivot = number_at(over, matrix, step * (order + 1));
        const size_t size = order - step;
        is_odd ^= exchange_rows(over, pivot, size, order);
        for (size_t below = 1; below < size; below++) {
            TRY(scope_poll(call));
            number *row = number_at(over, pivot, below * order);
            over->divide(row, row, pivot);
            for (size_t col = 1; col < size; col++) {
                over->add_product(number_at(over, row, col), row, number_at(over, pivot, col),
                                  true);
            }
        }
    }
    over->set_integer(out, is_odd ? -1 : 1);
    for (size_t step = 0; step < order; step++) {
        over->multiply(out, out, number_at(over, matrix, step * (order + 1)));
    }
    return KDELB_OK;
}

static void integers_set_integer(number *out, int64_t x)
{
    mpz_set_si((mpz_ptr)out, x);
}

static void integers_set(number *out, const number *x)
{
    mpz_set((mpz_ptr)out, (mpz_srcptr)x);
}

static void integers_subtract(number *out, const number *x, const number *y)
{
    mpz_sub((mpz_ptr)out, (mpz_srcptr)x, (mpz_srcptr)y);
}

static void integers_multiply(number *out, const number *x, const number *y)
{
    mpz_mul((mpz_ptr)out, (mpz_srcptr)x, (mpz_srcptr)y);
}

static void integers_divide(number *out, const number *x, const number *y)
{
    mpz_divexact((mpz_ptr)out, (mpz_srcptr)x, (mpz_srcptr)y);
}

/* The commonest step takes a one-limb variable into a short sum of the same sign, where GMP's
 * general entry costs more than the arithmetic. Returns whether this was such a step. */
static inline bool add_short_product(mpz_ptr sum, mpz_srcptr x, mpz_srcptr y, bool is_negated)
{
    enum {
        MOST_LIMBS = 8
    };
    __extension__ typedef unsigned __int128 double_limb;
    const size_t length = mpz_size(sum);
    const int sign = mpz_sgn(x) * mpz_sgn(y) * (is_negated ? -1 : 1);
    if (mpz_size(y) != 1 || length > MOST_LIMBS || length < mpz_size(x) || sign == 0 ||
        sign != mpz_sgn(sum)) {
        return false;
    }
    const mp_limb_t factor = mpz_getlimbn(y, 0);
    mp_limb_t *limbs = mpz_limbs_modify(sum, (mp_size_t)length + 1);
    mp_limb_t carry = 0;
    for (mp_size_t i = 0; i < (mp_size_t)length; i++) {
        const double_limb total = (double_limb)mpz_getlimbn(x, i) * factor + limbs[i] + carry;
        limbs[i] = (mp_limb_t)total;
        carry = (mp_limb_t)(total >> GMP_NUMB_BITS);
    }
    if (carry) {
        limbs[length] = carry;
        mpz_limbs_finish(sum, sign * ((mp_size_t)length + 1));
    }
    return true;
}

static void integers_add_product(number *out, const number *x, const number *y, bool is_negated)
{
    if (!add_short_product((mpz_ptr)out, (mpz_srcptr)x, (mpz_srcptr)y, is_negated)) {
        (is_negated ? mpz_submul : mpz_addmul)((mpz_ptr)out, (mpz_srcptr)x, (mpz_srcptr)y);
    }
}

static kdelb_status integers_determinant(scope *call, const ring *self, number *matrix,
                                         size_t order, number *out)
{
    (void)self;
    return integer_determinant(call, (mpz_ptr)matrix, order, (mpz_ptr)out);
}

const ring SCHUR_INTEGERS = {.size = sizeof(mpz_t),
                             .set_integer = integers_set_integer,
                             .set = integers_set,
                             .subtract = integers_subtract,
                             .multiply = integers_multiply,
                             .divide = integers_divide,
                             .add_product = integers_add_product,
                             .determinant = integers_determinant};
