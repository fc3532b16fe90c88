#include "lib/exact/modular.h"

#include <math.h>

#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/exact/eliminate.h"

enum {
    /* Primes start here, so 2^16 products of residues add up within 128 bits. No matrix of that
     * order fits in memory. */
    PRIME_BITS = 55
};

__extension__ typedef unsigned __int128 double_word;

/* Hadamard's bound, after scaling rows and then columns by powers of two until no entry exceeds 1.
 * Scaling both ways makes it tight where entries grow along both. */
kdelb_status modular_bound(scope *call, mpz_srcptr matrix, size_t order, size_t *bits)
{
    size_t *row_bits = NULL;
    ALLOCATE_ZEROED(call, row_bits, order);
    size_t total = (size_t)ceil((double)order * log2((double)order) / 2) + 1;
    for (size_t row = 0; row < order; row++) {
        for (size_t col = 0; col < order; col++) {
            row_bits[row] = size_max(row_bits[row], mpz_sizeinbase(&matrix[row * order + col], 2));
        }
        total += row_bits[row];
    }
    for (size_t col = 0; col < order; col++) {
        size_t spare = total;
        for (size_t row = 0; row < order; row++) {
            spare = size_min(spare, row_bits[row] - mpz_sizeinbase(&matrix[row * order + col], 2));
        }
        total -= spare;
    }
    memory_free(call, row_bits);
    *bits = total;
    return KDELB_OK;
}

double modular_seconds(size_t order, double bits)
{
    const double n = (double)order;
    const double limbs = bits / GMP_NUMB_BITS;
    const double finding = 15e-6;
    const double reducing = n * (25e-9 * n + 0.6e-9 * limbs);
    const double eliminating = 0.15e-9 * n * n * n;
    const double combining = 1e-9 * limbs;
    return (bits / PRIME_BITS + 1) * (finding + reducing + eliminating + combining);
}

static uint64_t multiply(uint64_t x, uint64_t y, uint64_t prime)
{
    return (uint64_t)((double_word)x * y % prime);
}

static uint64_t invert(uint64_t x, uint64_t prime)
{
    int64_t coefficient = 1;
    int64_t previous = 0;
    for (uint64_t larger = prime; x > 1;) {
        const int64_t next = previous - (int64_t)(larger / x) * coefficient;
        const uint64_t remainder = larger % x;
        previous = coefficient;
        coefficient = next;
        larger = x;
        x = remainder;
    }
    return (uint64_t)(coefficient < 0 ? coefficient + (int64_t)prime : coefficient);
}

/* LU a column at a time, so that each entry is one dot product, reduced once. `lower` gets the
 * negated multipliers in place of the matrix. */
static uint64_t residue_determinant(uint64_t *lower, uint64_t *column, size_t order, uint64_t prime)
{
    uint64_t determinant = 1;
    for (size_t col = 0; col < order; col++) {
        for (size_t row = 0; row < order; row++) {
            const uint64_t *multipliers = &lower[row * order];
            double_word sum = multipliers[col];
            for (size_t k = size_min(row, col); k-- > 0;) {
                sum += (double_word)multipliers[k] * column[k];
            }
            column[row] = (uint64_t)(sum % prime);
        }
        size_t found = col;
        while (found < order && column[found] == 0) {
            found++;
        }
        if (found == order) {
            return 0;
        }
        const uint64_t pivot = column[found];
        if (found != col) {
            determinant = prime - determinant;
            column[found] = 0;
            for (size_t k = 0; k < order; k++) {
                const uint64_t held = lower[found * order + k];
                lower[found * order + k] = lower[col * order + k];
                lower[col * order + k] = held;
            }
        }
        determinant = multiply(determinant, pivot, prime);
        const uint64_t factor = prime - invert(pivot, prime);
        for (size_t row = col + 1; row < order; row++) {
            lower[row * order + col] = multiply(column[row], factor, prime);
        }
    }
    return determinant;
}

kdelb_status modular_determinant(scope *call, mpz_srcptr matrix, size_t order, size_t bits,
                                 mpz_ptr out)
{
    const size_t mark = memory_mark(call);
    uint64_t *residues = NULL;
    ALLOCATE(call, residues, order * (order + 1));
    mpz_ptr modulus = NULL;
    TRY(integers_new(call, 2, &modulus));
    mpz_ptr candidate = modulus + 1;
    mpz_set_ui(modulus, 1);
    mpz_setbit(candidate, PRIME_BITS);
    mpz_set_ui(out, 0);
    /* Until the modulus is four times the bound, which leaves the sign plain. */
    while (mpz_sizeinbase(modulus, 2) < bits + 3) {
        TRY(scope_poll(call));
        /* GMP's test has no false positive below 2^64. */
        mpz_nextprime(candidate, candidate);
        const uint64_t prime = mpz_get_ui(candidate);
        for (size_t i = 0; i < order * order; i++) {
            residues[i] = mpz_fdiv_ui(&matrix[i], prime);
        }
        const uint64_t wanted =
            residue_determinant(residues, residues + order * order, order, prime);
        const uint64_t missing = wanted + prime - mpz_fdiv_ui(out, prime);
        mpz_addmul_ui(out, modulus,
                      multiply(missing, invert(mpz_fdiv_ui(modulus, prime), prime), prime));
        mpz_mul_ui(modulus, modulus, prime);
    }
    if (mpz_sizeinbase(out, 2) > bits) {
        mpz_sub(out, out, modulus);
    }
    memory_release(call, mark);
    return KDELB_OK;
}

kdelb_status modular_proves_inverse(scope *call, const interval *matrix, size_t order, bool *out)
{
    const uint64_t prime = (UINT64_C(1) << PRIME_BITS) + 3;
    uint64_t *residues = NULL;
    ALLOCATE(call, residues, order * (order + 1));
    *out = true;
    for (size_t i = 0; *out && i < order * order; i++) {
        TRY(scope_poll(call));
        const uint64_t denominator = mpz_fdiv_ui(mpq_denref(matrix[i].ratio), prime);
        residues[i] = multiply(mpz_fdiv_ui(mpq_numref(matrix[i].ratio), prime),
                               invert(denominator, prime), prime);
        *out = denominator != 0;
    }
    *out = *out && residue_determinant(residues, residues + order * order, order, prime) != 0;
    return KDELB_OK;
}
