/* What the formulas share: which serve a method, and the columns of full height. */
#include "src/schur/formula.h"

#include "lib/call/parallel.h"

size_t schur_recipes(kdelb_schur_method method, shape form, size_t variables,
                     recipe out[MOST_FORMULAS])
{
    static const formula *const BY_METHOD[][MOST_FORMULAS] = {
        [KDELB_SCHUR_AUTO] = {&SCHUR_GIAMBELLI, &SCHUR_BIALTERNANT},
        [KDELB_SCHUR_TABLEAUX] = {&SCHUR_TABLEAU_SUM},
        [KDELB_SCHUR_BIALTERNANT] = {&SCHUR_BIALTERNANT}};
    const shape rest = shape_trimmed(form, variables);
    size_t count = 0;
    for (; count < MOST_FORMULAS && BY_METHOD[method][count]; count++) {
        const formula *rule = BY_METHOD[method][count];
        out[count] = (recipe){rule, rest.cells ? rule->measure(rest, variables) : (workload){0}};
        out[count].load.numbers = size_max(out[count].load.numbers, 2);
    }
    return count;
}

kdelb_status schur_follow(scope *call, const recipe *plan, const ring *over, instance problem,
                          number *room, number *out)
{
    const int64_t full_columns = shape_part(problem.form, problem.variables - 1);
    problem.form = shape_trimmed(problem.form, problem.variables);
    if (problem.form.cells > 0) {
        TRY(plan->rule->run(call, over, problem, room, out));
    } else {
        over->set_integer(out, 1);
    }
    if (full_columns > 0) {
        number *power = number_at(over, room, 1);
        over->set(room, problem.x);
        for (size_t k = 1; k < problem.variables; k++) {
            over->multiply(room, room, number_at(over, problem.x, k));
        }
        schur_power(over, power, room, (uint64_t)full_columns);
        over->multiply(out, out, power);
    }
    return KDELB_OK;
}
