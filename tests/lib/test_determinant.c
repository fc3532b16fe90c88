/* Integer determinants: Bareiss's method and residues, against a product of known factors. */
#include "lib/exact/eliminate.h"
#include "lib/exact/modular.h"
#include "tests/support/support.h"

/* Sets a matrix to L U with its rows rotated by one, and `expected` to its determinant. L is unit
 * triangular and sparse, so that pivots vanish. */
static void make_matrix(mpz_ptr matrix, size_t order, bool is_singular, mpz_ptr expected,
                        gmp_randstate_t random)
{
    mpz_set_si(expected, order % 2 ? 1 : -1);
    for (size_t row = 0; row < order; row++) {
        mpz_ptr entries = &matrix[(row + 1) % order * order];
        for (size_t col = row; col < order; col++) {
            mpz_rrandomb(&entries[col], random, 1 + gmp_urandomm_ui(random, 150));
            mpz_mul_si(&entries[col], &entries[col], gmp_urandomb_ui(random, 1) ? 1 : -1);
        }
        mpz_mul_ui(&entries[row], &entries[row], !is_singular || row != order / 2);
        mpz_mul(expected, expected, &entries[row]);
        if (row > 0 && gmp_urandomb_ui(random, 1)) {
            mpz_srcptr earlier = &matrix[(gmp_urandomm_ui(random, row) + 1) * order];
            for (size_t col = 0; col < order; col++) {
                mpz_submul_ui(&entries[col], &earlier[col], 3);
            }
        }
    }
}

TEST(determinants_are_the_products_of_pivots)
{
    gmp_randstate_t random;
    gmp_randinit_default(random);
    for (size_t order = 1; order <= 40; order++) {
        scope call;
        scope_begin(&call, NULL);
        mpz_ptr matrix = NULL;
        assert_ok(integers_new(&call, order * order + 2, &matrix));
        mpz_ptr expected = &matrix[order * order];
        mpz_ptr found = expected + 1;
        make_matrix(matrix, order, order % 7 == 0, expected, random);
        size_t bits = 0;
        assert_ok(modular_bound(&call, matrix, order, &bits));
        assert_true(mpz_sizeinbase(expected, 2) <= bits);
        assert_ok(modular_determinant(&call, matrix, order, bits, found));
        assert_int_equal(mpz_cmp(found, expected), 0);
        assert_ok(integer_determinant(&call, matrix, order, found));
        assert_int_equal(mpz_cmp(found, expected), 0);
        scope_end(&call, KDELB_OK);
    }
    gmp_randclear(random);
}

RUN_TESTS(CASE(determinants_are_the_products_of_pivots))
