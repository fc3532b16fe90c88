/* The Schur module's balls enclose the exact result of any chain of operations. */
#include "src/schur/long_balls.h"
#include "tests/support/support.h"

enum {
    COUNT = 4,
    BITS = 128,
    STEPS = 12
};

/* Long runs of ones and zeros, at any offset, provoke carries and deep cancellation. */
static void draw(mpq_ptr out, gmp_randstate_t random)
{
    mpz_rrandomb(mpq_numref(out), random, gmp_urandomm_ui(random, 2 * BITS));
    mpz_set_ui(mpq_denref(out), gmp_urandomm_ui(random, 4) ? 1 : 3);
    mpq_canonicalize(out);
    mpq_div_2exp(out, out, gmp_urandomm_ui(random, 2 * BITS));
    if (gmp_urandomb_ui(random, 1)) {
        mpq_neg(out, out);
    }
}

/* Applies a random operation in both arithmetics, and returns the index of its result. */
static size_t operate(number *balls, interval *exact, gmp_randstate_t random)
{
    const ring *over = &SCHUR_LONG_BALLS;
    const size_t to = gmp_urandomm_ui(random, COUNT);
    const size_t left = gmp_urandomm_ui(random, COUNT);
    const size_t right = gmp_urandomm_ui(random, COUNT);
    const unsigned long operation = gmp_urandomm_ui(random, 6);
    number *out = number_at(over, balls, to);
    const number *x = number_at(over, balls, left);
    const number *y = number_at(over, balls, right);
    if (operation == 0) {
        over->multiply(out, x, y);
        interval_multiply(&exact[to], &exact[left], &exact[right]);
    } else if (operation == 1) {
        over->divide(out, x, y);
        interval_divide(&exact[to], &exact[left], &exact[right]);
    } else if (operation == 2 || to == left || to == right) {
        over->subtract(out, x, y);
        interval_subtract(&exact[to], &exact[left], &exact[right]);
    } else {
        over->add_product(out, x, y, operation == 3);
        interval_multiply(&exact[COUNT], &exact[left], &exact[right]);
        (operation == 3 ? interval_subtract : interval_add)(&exact[to], &exact[to], &exact[COUNT]);
    }
    return to;
}

TEST(balls_enclose_exact_results)
{
    gmp_randstate_t random;
    gmp_randinit_default(random);
    const destination to = {scratch_array(KDELB_MPFR, 1, 1, 64), 0, false};
    const int trials = 5000;
    int narrow = 0;
    for (int trial = 0; trial < trials; trial++) {
        scope call;
        scope_begin(&call, NULL);
        interval *exact = NULL;
        interval *given = NULL;
        interval *found = NULL;
        number *balls = NULL;
        assert_ok(intervals_new(&call, COUNT + 1, EXACT, &exact));
        assert_ok(intervals_new(&call, 1, BITS, &given));
        assert_ok(intervals_new(&call, 1, 8 * BITS, &found));
        assert_ok(schur_long_balls_new(&call, COUNT, BITS, &balls));
        for (size_t i = 0; i < COUNT; i++) {
            draw(exact[i].ratio, random);
            interval_set(given, &exact[i]);
            schur_long_ball_enclose(number_at(&SCHUR_LONG_BALLS, balls, i), given);
        }
        for (int step = 0; step < STEPS; step++) {
            const size_t index = operate(balls, exact, random);
            bool met = false;
            assert_ok(schur_store_long_ball(&call, to, number_at(&SCHUR_LONG_BALLS, balls, index),
                                            found, &met));
            narrow += met;
            assert_true(found->is_undefined || (!exact[index].is_undefined &&
                                                mpfr_cmp_q(found->low, exact[index].ratio) <= 0 &&
                                                mpfr_cmp_q(found->high, exact[index].ratio) >= 0));
        }
        scope_end(&call, KDELB_OK);
    }
    assert_true(narrow > trials * STEPS / 2);
    gmp_randclear(random);
}

RUN_TESTS(CASE(balls_enclose_exact_results))
