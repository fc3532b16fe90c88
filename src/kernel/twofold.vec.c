/* Each lane holds a different point. */
#include "src/kernel/twofold.h"

#include "lib/vector/wide.h"

typedef struct pair {
    vec high, low;
} pair;

SPECIALISED pair normalised(vec high, vec low)
{
    const vec sum = high + low;
    return (pair){sum, vec_sum_error(high, low, sum)};
}

SPECIALISED pair difference(pair x, double high, double low)
{
    const vec leading = x.high - high;
    return normalised(leading, vec_sum_error(x.high, vec_all(-high), leading) + (x.low - low));
}

SPECIALISED pair product(pair x, pair y)
{
    const vec leading = x.high * y.high;
    const vec error = vec_product_error(x.high, y.high, leading);
    return (pair){leading, vec_fma(x.high, y.low, vec_fma(x.low, y.high, error))};
}

SPECIALISED void add_to(pair *total, pair term)
{
    const vec sum = total->high + term.high;
    total->low += vec_sum_error(total->high, term.high, sum) + term.low;
    total->high = sum;
}

/* Where each lane's point starts. Lanes past the end repeat the last point. */
SPECIALISED void find_starts(row_list rows, size_t first, size_t cols, size_t starts[LANES])
{
    for (size_t lane = 0; lane < LANES; lane++) {
        starts[lane] = row_at(rows, size_min(first + lane, rows.count - 1)) * cols;
    }
}

SPECIALISED pair gather(const packed *points, const size_t starts[LANES], size_t axis)
{
    return (pair){wide_gather(points->values + axis, starts),
                  points->residuals ? wide_gather(points->residuals + axis, starts) : (vec){0}};
}

void VECTOR_NAME(twofold_map_rows)(const twofold_map *map, span rows, double *scratch)
{
    const size_t dim = map->points->cols;
    pair *centred = (pair *)scratch;
    for (size_t first = 0; first < rows.count; first += LANES) {
        size_t starts[LANES];
        find_starts((row_list){.first = rows.first, .count = rows.count}, first, dim, starts);
        for (size_t axis = 0; axis < dim; axis++) {
            centred[axis] = difference(gather(map->points, starts, axis), map->origin[axis], 0);
            const twofold *row = map->is_diagonal ? map->matrix : map->matrix + axis * dim;
            pair total = {0};
            for (size_t col = map->is_diagonal ? axis : 0; col <= axis; col++) {
                add_to(&total, product(centred[col],
                                       (pair){vec_all(row[col].high), vec_all(row[col].low)}));
            }
            total = normalised(total.high, total.low);
            UNROLL
            for (size_t lane = 0; lane < LANES; lane++) {
                map->values[starts[lane] + axis] = total.high[lane];
                map->residuals[starts[lane] + axis] = total.low[lane];
            }
        }
    }
}

void VECTOR_NAME(twofold_arguments)(const kdelb_kernel *kernel, const packed *targets,
                                    size_t target, const packed *sources, row_list rows, twofold *u)
{
    const size_t dim = sources->cols;
    const geometry form = kernel->family->geometry;
    for (size_t first = 0; first < rows.count; first += LANES) {
        size_t starts[LANES];
        find_starts(rows, first, dim, starts);
        pair total = {0};
        for (size_t axis = 0; axis < dim; axis++) {
            const double high = targets->values[target * dim + axis];
            const double low = targets->residuals ? targets->residuals[target * dim + axis] : 0;
            const pair source = gather(sources, starts, axis);
            const pair apart = difference(source, high, low);
            if (form == GEOMETRY_EUCLIDEAN) {
                add_to(&total, product(apart, apart));
            } else if (form == GEOMETRY_MANHATTAN) {
                add_to(&total, (pair){vec_abs(apart.high),
                                      vec_select(apart.high < 0, -apart.low, apart.low)});
            } else {
                add_to(&total, product(source, (pair){vec_all(high), vec_all(low)}));
            }
        }
        total = product(normalised(total.high, total.low), (pair){vec_all(kernel->scale), {0}});
        for (size_t lane = 0; lane < LANES && first + lane < rows.count; lane++) {
            u[first + lane] = (twofold){total.high[lane], total.low[lane]};
        }
    }
}
