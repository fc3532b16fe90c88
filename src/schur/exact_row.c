#include "src/schur/exact_row.h"

#include <math.h>

#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/exact/eliminate.h"

enum {
    /* A row's integers may together be as long as this many of the longest allowed. */
    MOST_LONGEST_INTEGERS = 64
};

kdelb_status schur_row_new(scope *call, kdelb_array x, const packed *doubles, int64_t cells,
                           exact_row *out)
{
    const bool is_exact = doubles && !doubles->residuals && !doubles->exceeds_double;
    *out = (exact_row){.x = x,
                       .doubles = is_exact ? doubles : NULL,
                       .most_bits =
                           MOST_BITS / fmax((double)cells, (double)x.cols / MOST_LONGEST_INTEGERS)};
    ALLOCATE(call, out->columns, 2 * x.cols);
    out->twin = out->columns + x.cols;
    TRY(integers_new(call, x.cols + 1, &out->integers));
    out->denominator = &out->integers[x.cols];
    return intervals_new(call, x.type == KDELB_MPQ ? 0 : x.cols, EXACT, &out->ratios);
}

/* The log2 of a nonzero integer's size. */
static double integer_log2(mpz_srcptr x)
{
    long exponent = 0;
    const double mantissa = mpz_get_d_2exp(&exponent, x);
    return (double)exponent + log2(fabs(mantissa));
}

static mpq_srcptr ratio_in(const exact_row *all, size_t col)
{
    return all->x.type == KDELB_MPQ ? element_at(all->x, all->row, col) : all->ratios[col].ratio;
}

/* Makes ratio_in valid for a column, unless that would take too many bits. */
static bool read_ratio(const exact_row *all, size_t col)
{
    if (all->x.type == KDELB_MPQ) {
        return true;
    }
    if (all->doubles) {
        interval_set_double(&all->ratios[col], all->doubles->values[all->row * all->x.cols + col]);
        return true;
    }
    if (all->x.type == KDELB_MPFR) {
        mpfr_srcptr value = element_at(all->x, all->row, col);
        if (mpfr_regular_p(value) && fabs((double)mpfr_get_exp(value)) - 1 > all->most_bits) {
            return false;
        }
    }
    element_enclose(all->x, all->row, col, &all->ratios[col]);
    return !all->ratios[col].is_undefined;
}

static void clear_denominators(exact_row *all)
{
    mpz_srcptr largest = all->integers;
    for (size_t k = 0; k < all->count; k++) {
        mpq_srcptr ratio = ratio_in(all, all->columns[k]);
        mpz_ptr integer = &all->integers[k];
        mpz_divexact(integer, all->denominator, mpq_denref(ratio));
        mpz_mul(integer, integer, mpq_numref(ratio));
        largest = mpz_cmpabs(integer, largest) > 0 ? integer : largest;
    }
    all->integer_bits = integer_log2(largest);
    all->denominator_bits = integer_log2(all->denominator);
}

void schur_row_load(exact_row *all, size_t row)
{
    all->row = row;
    all->count = 0;
    all->has_integers = true;
    mpz_set_ui(all->denominator, 1);
    for (size_t col = 0; col < all->x.cols; col++) {
        const bool is_read = read_ratio(all, col);
        if (is_read && mpq_sgn(ratio_in(all, col)) == 0) {
            continue;
        }
        all->columns[all->count++] = col;
        all->has_integers &= is_read;
        if (all->has_integers &&
            !mpz_divisible_p(all->denominator, mpq_denref(ratio_in(all, col)))) {
            mpz_lcm(all->denominator, all->denominator, mpq_denref(ratio_in(all, col)));
            all->has_integers = (double)mpz_sizeinbase(all->denominator, 2) - 1 <= all->most_bits;
        }
    }
    if (all->has_integers && all->count > 0) {
        clear_denominators(all);
    }
}

static bool are_equal(const exact_row *all, size_t left, size_t right)
{
    if (all->x.type == KDELB_MPFR) {
        return mpfr_equal_p(element_at(all->x, all->row, left),
                            element_at(all->x, all->row, right));
    }
    return mpq_equal(ratio_in(all, left), ratio_in(all, right));
}

void schur_find_twins(exact_row *all)
{
    for (size_t k = 0; k < all->count; k++) {
        all->twin[k] = k;
        for (size_t other = k; other-- > 0 && all->twin[k] == k;) {
            if (are_equal(all, all->columns[other], all->columns[k])) {
                all->twin[k] = other;
            }
        }
    }
}
