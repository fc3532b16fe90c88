/* Each lane holds a different point. */
#include "src/kernel/twofold.h"

#include "lib/vector/pair.h"

SPECIALISED vec_pair difference(vec_pair x, double high, double low)
{
    const vec leading = x.high - high;
    return pair_normalised(
        (vec_pair){leading, vec_sum_error(x.high, vec_all(-high), leading) + (x.low - low)});
}

/* Where each lane's point starts. Lanes past the end repeat the last point. */
SPECIALISED void find_starts(row_list rows, size_t first, size_t cols, size_t starts[LANES])
{
    for (size_t lane = 0; lane < LANES; lane++) {
        starts[lane] = row_at(rows, size_min(first + lane, rows.count - 1)) * cols;
    }
}

void VECTOR_NAME(twofold_map_rows)(const twofold_map *map, span rows, double *scratch)
{
    const size_t dim = map->points->cols;
    vec_pair *centred = (vec_pair *)scratch;
    for (size_t first = 0; first < rows.count; first += LANES) {
        size_t starts[LANES];
        find_starts((row_list){.first = rows.first, .count = rows.count}, first, dim, starts);
        for (size_t axis = 0; axis < dim; axis++) {
            centred[axis] =
                difference(pair_gather(map->points->values, map->points->residuals, starts, axis),
                           map->origin[axis], 0);
            const twofold *row = map->is_diagonal ? map->matrix : map->matrix + axis * dim;
            vec_pair total = {0};
            for (size_t col = map->is_diagonal ? axis : 0; col <= axis; col++) {
                total =
                    pair_sum(total, pair_product(centred[col], (vec_pair){vec_all(row[col].high),
                                                                          vec_all(row[col].low)}));
            }
            total = pair_normalised(total);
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
        vec_pair total = {0};
        for (size_t axis = 0; axis < dim; axis++) {
            const double high = targets->values[target * dim + axis];
            const double low = targets->residuals ? targets->residuals[target * dim + axis] : 0;
            const vec_pair source = pair_gather(sources->values, sources->residuals, starts, axis);
            const vec_pair apart = difference(source, high, low);
            if (form == GEOMETRY_EUCLIDEAN) {
                total = pair_sum(total, pair_product(apart, apart));
            } else if (form == GEOMETRY_MANHATTAN) {
                total = pair_sum(total, pair_abs(apart));
            } else {
                total =
                    pair_sum(total, pair_product(source, (vec_pair){vec_all(high), vec_all(low)}));
            }
        }
        total = pair_product(pair_normalised(total), pair_all(kernel->scale));
        for (size_t lane = 0; lane < LANES && first + lane < rows.count; lane++) {
            u[first + lane] = (twofold){total.high[lane], total.low[lane]};
        }
    }
}
