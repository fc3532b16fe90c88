#include "src/kde/engines/multipole/terms.h"

#include "lib/call/memory.h"

static term term_at(size_t place, size_t order)
{
    term result = {0};
    for (size_t axis = 0; axis < MOST_AXES; axis++, place /= order) {
        result.powers[axis] = (uint8_t)(place % order);
        result.axis = result.powers[axis] > 0 ? (uint8_t)axis : result.axis;
        result.lower[axis] = NO_TERM;
        result.higher[axis] = NO_TERM;
    }
    return result;
}

static recurrence_step step_at(const term *own, size_t place, size_t stride)
{
    const size_t power = own->powers[own->axis];
    return (recurrence_step){(uint16_t)place, (uint16_t)(place - size_min(power, 1) * stride),
                             (uint16_t)(place - size_min(power, 2) * stride), own->axis,
                             (double)power - 1};
}

kdelb_status term_table_new(scope *call, size_t dim, size_t order, term_table *out)
{
    const size_t steps[MOST_AXES + 1] = {1, order, order * order, order * order * order};
    *out = (term_table){.dim = dim, .order = order, .cube_size = steps[dim]};
    term *terms = NULL;
    recurrence_step *recurrence = NULL;
    uint16_t *numbers = NULL;
    ALLOCATE(call, terms, out->cube_size);
    ALLOCATE(call, recurrence, out->cube_size);
    ALLOCATE(call, numbers, out->cube_size);
    size_t count = 0;
    for (size_t degree = 0; degree < order; degree++) {
        /* The first axis takes what the others leave of the degree. */
        for (size_t rest = 0; rest < out->cube_size; rest += order) {
            const size_t taken = rest / order % order + rest / order / order;
            if (taken > degree) {
                continue;
            }
            const size_t place = rest + degree - taken;
            terms[count] = term_at(place, order);
            recurrence[count] = step_at(&terms[count], place, steps[terms[count].axis]);
            numbers[place] = (uint16_t)count;
            for (size_t axis = 0; axis < dim; axis++) {
                if (terms[count].powers[axis] > 0) {
                    terms[count].lower[axis] = numbers[place - steps[axis]];
                    terms[terms[count].lower[axis]].higher[axis] = (uint16_t)count;
                }
            }
            count++;
        }
        out->below[degree + 1] = count;
    }
    memory_free(call, numbers);
    out->terms = terms;
    out->steps = recurrence;
    return KDELB_OK;
}

/* Along each axis, adds to every term the k-th one beyond it times offset^k / k!. Terms are visited
 * so that those beyond are still unchanged. */
SPECIALISED void shift(const term_table *table, size_t order, const double *offset, bool from_lower,
                       double *values)
{
    const size_t count = table->below[order];
    for (size_t axis = 0; axis < table->dim; axis++) {
        double factors[MOST_EXPANSION_ORDER] = {offset[axis]};
        for (size_t k = 1; k < order; k++) {
            factors[k] = factors[k - 1] * offset[axis] / (double)(k + 1);
        }
        for (size_t visited = 0; visited < count; visited++) {
            const size_t own = from_lower ? count - 1 - visited : visited;
            const double *factor = factors;
            double sum = 0;
            for (size_t at = own;;) {
                at = from_lower ? table->terms[at].lower[axis] : table->terms[at].higher[axis];
                if (at >= count) {
                    break;
                }
                sum += values[at] * *factor++;
            }
            values[own] += sum;
        }
    }
}

void shift_moments(const term_table *table, const double *offset, double *moments)
{
    shift(table, table->order, offset, true, moments);
}

void shift_local(const term_table *table, size_t order, const double *offset, double *local)
{
    shift(table, order, offset, false, local);
}
