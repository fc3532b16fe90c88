#include "lib/vector/row.h"

#include "lib/vector/vector.h"

/* With no `y`, each x is multiplied by zero. */
SPECIALISED double sum_products(const double *x, const double *y, size_t count)
{
    vec sums[STRIP_VECTORS] = {0};
    size_t at = 0;
    for (; at + STRIP <= count; at += STRIP) {
        FOR_STRIP (v) {
            sums[v] = vec_fma(vec_load(x + at + v * LANES),
                              y ? vec_load(y + at + v * LANES) : vec_all(0), sums[v]);
        }
    }
    vec sum = {0};
    for (; at + LANES <= count; at += LANES) {
        sum = vec_fma(vec_load(x + at), y ? vec_load(y + at) : vec_all(0), sum);
    }
    FOR_STRIP (v) {
        sum += sums[v];
    }
    double total = vec_sum(sum);
    for (; at < count; at++) {
        total += x[at] * (y ? y[at] : 0);
    }
    return total;
}

double VECTOR_NAME(row_dot)(const double *x, const double *y, size_t count)
{
    return sum_products(x, y, count);
}

/* 0 x is NaN unless x is finite. */
bool VECTOR_NAME(row_is_finite)(const double *values, size_t count)
{
    return sum_products(values, NULL, count) == 0;
}
