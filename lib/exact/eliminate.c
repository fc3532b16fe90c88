/* Bareiss's method: with denominators cleared, every intermediate entry is a minor of the matrix,
 * so the numbers stay short with no greatest common divisors taken. */
#include "lib/exact/eliminate.h"

#include <math.h>

#include "lib/call/memory.h"
#include "lib/exact/modular.h"
#include "lib/numeric/rounding.h"

enum {
    /* Below this order Bareiss's method is the faster at any length of entry. */
    LEAST_MODULAR_ORDER = 10
};

static void clear_integers(void *pointer, size_t bytes)
{
    mpz_ptr integers = pointer;
    for (size_t i = 0; i < bytes / sizeof *integers; i++) {
        mpz_clear(&integers[i]);
    }
}

kdelb_status integers_new(scope *call, size_t count, mpz_ptr *out)
{
    mpz_ptr integers = NULL;
    ALLOCATE(call, integers, count);
    for (size_t i = 0; i < count; i++) {
        mpz_init(&integers[i]);
    }
    memory_on_release(integers, clear_integers);
    *out = integers;
    return KDELB_OK;
}

/* Sets a row of integers, and after it the multiplier that made them so. */
static void clear_denominators(const interval *ratios, size_t cols, mpz_ptr row)
{
    mpz_ptr multiplier = &row[cols];
    mpz_set_ui(multiplier, 1);
    for (size_t col = 0; col < cols; col++) {
        mpz_lcm(multiplier, multiplier, mpq_denref(ratios[col].ratio));
    }
    for (size_t col = 0; col < cols; col++) {
        mpz_divexact(&row[col], multiplier, mpq_denref(ratios[col].ratio));
        mpz_mul(&row[col], &row[col], mpq_numref(ratios[col].ratio));
    }
}

/* Rows are `width` apart, and are exchanged whole. Sets `sign` to that of the exchanges, or to
 * zero for a singular matrix. */
static kdelb_status reduce(scope *call, mpz_ptr work, size_t rows, size_t cols, size_t width,
                           mpz_ptr spare, int *sign)
{
    *sign = 1;
    for (size_t step = 0; step < rows; step++) {
        mpz_ptr pivot_row = &work[step * width];
        size_t found = step;
        while (found < rows && mpz_sgn(&work[found * width + step]) == 0) {
            found++;
        }
        if (found == rows) {
            *sign = 0;
            return KDELB_OK;
        }
        if (found != step) {
            *sign = -*sign;
            for (size_t col = 0; col < width; col++) {
                mpz_swap(&pivot_row[col], &work[found * width + col]);
            }
        }
        for (size_t below = step + 1; below < rows; below++) {
            TRY(scope_poll(call));
            mpz_ptr row = &work[below * width];
            for (size_t col = step + 1; col < cols; col++) {
                mpz_mul(spare, &row[col], &pivot_row[step]);
                mpz_submul(spare, &row[step], &pivot_row[col]);
                if (step > 0) {
                    mpz_divexact(&row[col], spare, &work[(step - 1) * (width + 1)]);
                } else {
                    mpz_swap(&row[col], spare);
                }
            }
            mpz_set_ui(&row[step], 0);
        }
    }
    return KDELB_OK;
}

kdelb_status eliminate(scope *call, interval *matrix, size_t rows, size_t cols,
                       interval *determinant)
{
    const size_t width = cols + 1;
    mpz_ptr work = NULL;
    /* The extra row holds a spare. */
    TRY(integers_new(call, size_product(rows + 1, width), &work));
    for (size_t row = 0; row < rows; row++) {
        clear_denominators(&matrix[row * cols], cols, &work[row * width]);
    }
    int sign = 0;
    TRY(reduce(call, work, rows, cols, width, &work[rows * width], &sign));

    interval_set_integer(determinant, sign);
    for (size_t row = 0; sign != 0 && row < rows; row++) {
        /* A row stands multiplied by its own multiplier and by the pivot before it. */
        mpz_ptr divisor = &work[row * width + cols];
        if (row > 0) {
            mpz_mul(divisor, divisor, &work[(row - 1) * (width + 1)]);
        }
        for (size_t col = 0; col < cols; col++) {
            mpq_ptr entry = matrix[row * cols + col].ratio;
            mpq_set_num(entry, &work[row * width + col]);
            mpq_set_den(entry, divisor);
            mpq_canonicalize(entry);
        }
        interval_multiply(determinant, determinant, &matrix[row * cols + row]);
    }
    memory_free(call, work);
    return KDELB_OK;
}

/* GMP's schoolbook, Toom and FFT ranges, as the cost of each limb of the longer factor. */
double integer_product_seconds(double left_bits, double right_bits)
{
    const double shorter = lesser(left_bits, right_bits) / GMP_NUMB_BITS + 1;
    const double longer = greater(left_bits, right_bits) / GMP_NUMB_BITS + 1;
    return 7e-9 + 0.45e-9 * longer * lesser(lesser(shorter, 5 * sqrt(shorter)), 600);
}

/* About order^3 products and quotients, of minors that are typically a third as long as the
 * determinant. */
static double bareiss_seconds(size_t order, double bits)
{
    const double n = (double)order;
    return (n - 1) * (n - 1) * n * integer_product_seconds(bits / 3, bits / 3);
}

double integer_determinant_seconds(size_t order, double bits)
{
    const double plain = bareiss_seconds(order, bits);
    return order < LEAST_MODULAR_ORDER ? plain : lesser(plain, modular_seconds(order, bits));
}

kdelb_status integer_determinant(scope *call, mpz_ptr matrix, size_t order, mpz_ptr out)
{
    if (order >= LEAST_MODULAR_ORDER) {
        size_t bits = 0;
        TRY(modular_bound(call, matrix, order, &bits));
        if (modular_seconds(order, (double)bits) < bareiss_seconds(order, (double)bits)) {
            return modular_determinant(call, matrix, order, bits, out);
        }
    }
    int sign = 0;
    TRY(reduce(call, matrix, order, order, order, out, &sign));
    mpz_mul_si(out, &matrix[order * order - 1], sign);
    return KDELB_OK;
}
