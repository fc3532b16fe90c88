/* The cells of a tableau that hold its last variable form a horizontal strip. Adding cells to the
 * rows one row at a time, from the bottom up, makes each such strip once. */
#include "src/schur/all_shapes.h"

#include <math.h>

#include "lib/call/memory.h"
#include "lib/call/parallel.h"

enum {
    SHAPES_PER_POLL = 4096
};

double shapes_count(shape_box box)
{
    const size_t chosen = size_min(box.rows, box.degree + 1 - box.rows);
    double count = 1;
    for (size_t i = 0; i < chosen; i++) {
        count = round(count * (double)(box.degree + 1 - i) / (double)(i + 1));
    }
    return count;
}

void shapes_first(shape_box box, size_t *exponents)
{
    for (size_t i = 0; i < box.rows; i++) {
        exponents[i] = i;
    }
}

bool shapes_next(shape_box box, size_t *exponents)
{
    size_t i = 0;
    while (i + 1 < box.rows && exponents[i] + 1 == exponents[i + 1]) {
        exponents[i] = i;
        i++;
    }
    return ++exponents[i] <= box.degree;
}

typedef struct strip_work {
    shape_box box;
    interval *values, *term;
    size_t *exponents, *steps_back;
} strip_work;

/* Lets the row with exponent number `place` grow by cells that hold x. A shape's number is the sum
 * of C(exponent_i, i + 1), so the one without that row's last cell is C(exponent - 1, place) before
 * it. */
static kdelb_status grow_row(scope *call, const strip_work *work, size_t place, const interval *x)
{
    const size_t greatest = work->box.degree + 1 + place - work->box.rows;
    size_t *exponents = work->exponents;
    work->steps_back[place + 1] = 1;
    for (size_t exponent = place + 2; exponent <= greatest; exponent++) {
        work->steps_back[exponent] =
            work->steps_back[exponent - 1] * (exponent - 1) / (exponent - 1 - place);
    }
    shapes_first(work->box, exponents);
    for (size_t shape = 1; shapes_next(work->box, exponents); shape++) {
        if (exponents[place] > (place > 0 ? exponents[place - 1] + 1 : 0)) {
            const interval *smaller = &work->values[shape - work->steps_back[exponents[place]]];
            if (!interval_is_zero(smaller)) {
                interval_multiply(work->term, smaller, x);
                interval_add(&work->values[shape], &work->values[shape], work->term);
            }
        }
        if (shape % SHAPES_PER_POLL == 0) {
            TRY(scope_poll(call));
        }
    }
    return KDELB_OK;
}

kdelb_status shapes_evaluate(scope *call, shape_box box, const interval *x, double step_seconds,
                             interval **out)
{
    const size_t count = (size_t)shapes_count(box);
    strip_work work = {.box = box};
    TRY(intervals_new(call, count + 1, interval_bits(x), &work.values));
    ALLOCATE(call, work.exponents, box.rows);
    ALLOCATE(call, work.steps_back, box.degree + 2);
    work.term = work.values + count;
    interval_set_integer(work.values, 1);
    /* A tableau in k variables has at most k rows. */
    size_t reached = 0;
    for (size_t variable = 0; variable < box.rows; variable++) {
        if (interval_is_zero(&x[variable])) {
            continue;
        }
        reached++;
        for (size_t place = box.rows - reached; place < box.rows; place++) {
            TRY(grow_row(call, &work, place, &x[variable]));
            call->seconds_done += (double)count * step_seconds;
        }
        TRY(scope_poll(call));
    }
    *out = work.values;
    return KDELB_OK;
}
