/* Bareiss's method: with denominators cleared, every intermediate entry is a minor of the matrix,
 * so the numbers stay short with no greatest common divisors taken. */
#include "lib/exact/eliminate.h"

#include "lib/call/memory.h"

static void clear_integers(void *pointer, size_t bytes)
{
    mpz_ptr integers = pointer;
    for (size_t i = 0; i < bytes / sizeof *integers; i++) {
        mpz_clear(&integers[i]);
    }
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

/* Sets `sign` to that of the row exchanges, or to zero for a singular matrix. */
static kdelb_status reduce(scope *call, mpz_ptr work, size_t rows, size_t cols, int *sign)
{
    const size_t width = cols + 1;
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
                mpz_mul(&row[col], &row[col], &pivot_row[step]);
                mpz_submul(&row[col], &row[step], &pivot_row[col]);
                if (step > 0) {
                    mpz_divexact(&row[col], &row[col], &work[(step - 1) * (width + 1)]);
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
    ALLOCATE(call, work, size_product(rows, width));
    for (size_t i = 0; i < rows * width; i++) {
        mpz_init(&work[i]);
    }
    memory_on_release(work, clear_integers);
    for (size_t row = 0; row < rows; row++) {
        clear_denominators(&matrix[row * cols], cols, &work[row * width]);
    }
    int sign = 0;
    TRY(reduce(call, work, rows, cols, &sign));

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
