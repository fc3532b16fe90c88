/* No operation changes the caller's floating-point or MPFR state, or depends on it. */
#include <fenv.h>

#include "tests/contract/operations.h"

enum {
    ODD_PRECISION = 7,
    NARROW_EXPONENT = 40
};

/* Returns whether the state came back. */
static bool run_in_odd_state(const operation *call, const handles *with, const kdelb_array *arrays)
{
    const mpfr_exp_t least = mpfr_get_emin();
    const mpfr_exp_t greatest = mpfr_get_emax();
    mpfr_set_emin(-NARROW_EXPONENT);
    mpfr_set_emax(NARROW_EXPONENT);
    mpfr_set_default_prec(ODD_PRECISION);
    mpfr_set_default_rounding_mode(MPFR_RNDU);
    mpfr_flags_restore(MPFR_FLAGS_ERANGE, MPFR_FLAGS_ALL);
    fesetround(FE_DOWNWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_DIVBYZERO);
    feenableexcept(FE_INVALID | FE_OVERFLOW);
    const int traps = fegetexcept(); /* none, where the CPU has none */

    const kdelb_status status = call->run(with, arrays);

    const bool is_kept =
        fegetround() == FE_DOWNWARD && fegetexcept() == traps &&
        fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO && mpfr_get_emin() == -NARROW_EXPONENT &&
        mpfr_get_emax() == NARROW_EXPONENT && mpfr_get_default_prec() == ODD_PRECISION &&
        mpfr_get_default_rounding_mode() == MPFR_RNDU && mpfr_flags_save() == MPFR_FLAGS_ERANGE;
    fesetenv(FE_DFL_ENV);
    mpfr_set_emin(least);
    mpfr_set_emax(greatest);
    assert_ok(status);
    return is_kept;
}

TEST(the_callers_state_comes_back_and_changes_no_result)
{
    handles with = handles_new(NULL);
    for (const operation *call = OPERATIONS; call < OPERATIONS + OPERATION_COUNT; call++) {
        arguments expected;
        arguments given;
        arguments_answer(call, &with, &expected);
        arguments_set(call, &given);
        bool is_sound =
            run_in_odd_state(call, &with, given.arrays) && arguments_equal(&given, &expected);
        arguments_make_precise(call, &given);
        is_sound &= run_in_odd_state(call, &with, given.arrays);
        if (!is_sound) {
            fail_msg("%s", call->name);
        }
    }
    handles_free(&with);
}

RUN_TESTS(CASE(the_callers_state_comes_back_and_changes_no_result))
