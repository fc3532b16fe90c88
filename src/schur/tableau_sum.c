/* Littlewood's sum, by Horner's rule on the tree of partial tableaux: a node is worth the sum, over
 * the next cell's entries, of that variable times the child. */
#include <math.h>

#include "lib/call/memory.h"
#include "src/schur/filling.h"
#include "src/schur/formula.h"
#include "src/schur/weyl.h"

static const double MOST_TABLEAUX = 1e10;

enum {
    NODES_PER_POLL = 1 << 12
};

kdelb_status schur_check_tableau_count(scope *call, shape form, size_t variables)
{
    const double count = exp2(schur_log2_dimension(form, variables));
    if (count <= MOST_TABLEAUX) {
        return KDELB_OK;
    }
    return FAIL(call, KDELB_ERROR_LIMIT,
                "the shape has %s%.2g tableaux in %zu variables, past the limit of %g: use "
                "KDELB_SCHUR_AUTO",
                isinf(count) ? "over " : "", isinf(count) ? 1e308 : count, variables,
                MOST_TABLEAUX);
}

/* A single row has cells / variables inner nodes for each tableau, and other shapes about as many.
 */
static workload measure(shape form, size_t variables)
{
    const double cells = (double)form.cells;
    const double count = exp2(schur_log2_dimension(form, variables));
    const double free_entries = (double)(variables - form.length + 1);
    return (workload){.numbers = (size_t)form.cells + variables + 1,
                      .steps = count * cells / free_entries + (double)variables,
                      .entry_degree = cells,
                      .determinant_degree = cells};
}

/* tails[k] is the sum of the variables from k on: all that the last cell can add. */
static void sum_tails(const ring *over, instance problem, number *tails, number *one)
{
    over->set_integer(one, 1);
    over->set_integer(number_at(over, tails, problem.variables), 0);
    for (size_t k = problem.variables; k-- > 0;) {
        number *tail = number_at(over, tails, k);
        over->set(tail, number_at(over, tails, k + 1));
        over->add_product(tail, number_at(over, problem.x, k), one, false);
    }
}

static kdelb_status run(scope *call, const ring *over, instance problem, number *room, number *out)
{
    const size_t mark = memory_mark(call);
    filling tableau;
    TRY(schur_filling_new(call, problem.form, problem.variables, &tableau));
    number *sums = room;
    number *tails = number_at(over, room, tableau.count);
    sum_tails(over, problem, tails, sums);
    size_t depth = 0;
    size_t nodes = 0;
    int32_t previous = 0;
    const number *child = NULL;
    do {
        for (; depth + 1 < tableau.count; depth++) {
            previous = least_entry(tableau, depth, previous);
            tableau.entries[depth] = previous;
            over->set_integer(number_at(over, sums, depth), 0);
        }
        child = number_at(over, tails, (size_t)least_entry(tableau, depth, previous) - 1);
        for (; depth > 0; depth--) {
            TRY(++nodes % NODES_PER_POLL ? KDELB_OK : scope_poll(call));
            int32_t *entry = &tableau.entries[depth - 1];
            number *sum = number_at(over, sums, depth - 1);
            over->add_product(sum, child, number_at(over, problem.x, (size_t)*entry - 1), false);
            if (*entry < tableau.cells[depth - 1].most) {
                previous = ++*entry;
                break;
            }
            child = sum;
        }
    } while (depth > 0);
    over->set(out, child);
    memory_release(call, mark);
    return KDELB_OK;
}

const formula SCHUR_TABLEAU_SUM = {measure, run, false};
