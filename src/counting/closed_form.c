#include "src/counting/closed_form.h"

void ladder_multiply_before(const ladder *rungs, size_t index, interval *product, interval *scratch)
{
    interval_set_integer(scratch, 0);
    for (size_t other = index; other-- > 0;) {
        interval_add(scratch, scratch, &rungs->gaps[other]);
        interval_multiply(product, product, scratch);
    }
}

void ladder_multiply_around(const ladder *rungs, size_t index, interval *product, interval *scratch)
{
    ladder_multiply_before(rungs, index, product, scratch);
    interval_set_integer(scratch, 0);
    for (size_t other = index; other + 1 < rungs->count; other++) {
        interval_add(scratch, scratch, &rungs->gaps[other]);
        interval_multiply(product, product, scratch);
    }
}

/* Each pair of rows whose slopes rise gives a factor of -1. */
void closed_form_determinant(const kdelb_counting *m, const interval *factors, interval *out)
{
    size_t rising_pairs = 0;
    interval_set_integer(out, 1);
    for (size_t rank = 0; rank < m->size; rank++) {
        interval_multiply(out, out, &factors[rank]);
        for (size_t before = 0; before < rank; before++) {
            rising_pairs += m->order[before] < m->order[rank];
        }
    }
    if (rising_pairs % 2) {
        interval_negate(out, out);
    }
}

interval *closed_form_column(const kdelb_counting *m, interval *inverse, size_t rank)
{
    return inverse + m->order[rank] * m->size;
}

void closed_form_set_signs(const kdelb_counting *m, size_t rank, interval *column)
{
    for (size_t p = (rank + m->size) % 2; p < m->size; p += 2) {
        interval_negate(&column[p], &column[p]);
    }
}

void closed_form_weigh(const kdelb_counting *m, const interval *column, size_t rank,
                       interval *value)
{
    interval_multiply(value, value, &column[m->order[rank]]);
    if (rank % 2) {
        interval_negate(value, value);
    }
}
