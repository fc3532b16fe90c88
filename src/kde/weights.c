#include "src/kde/weights.h"

#include <float.h>

#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/call/memory.h"

enum {
    MOST_COLUMNS = 1 << 20,
    VALUES_PER_TASK = 1 << 15
};

/* The least nonzero value of a profile that has exact zeros is 2^-636, so only a weight below this
 * can make a product underflow. */
static const double LEAST_SAFE_WEIGHT = 0x1p-380;
static const double UNDERFLOW_MASS = 0x1p-1000;
static const double SECONDS_PER_VALUE = 1e-9;

kdelb_status weights_check(scope *call, kdelb_array *weights, size_t count)
{
    if (weights->type == KDELB_NONE) {
        return KDELB_OK;
    }
    const bool is_row_vector = weights->rows == 1 && weights->cols == count;
    const size_t columns = is_row_vector ? 1 : weights->cols;
    TRY(array_check_shape(call, "weights", weights, count, columns));
    if (columns > MOST_COLUMNS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "weights has %zu columns, past the limit of %d",
                    columns, MOST_COLUMNS);
    }
    return KDELB_OK;
}

kdelb_status weights_refuse_negative(scope *call, kdelb_array weights, const char *purpose)
{
    for (size_t row = 0; row < weights.rows; row++) {
        for (size_t col = 0; col < weights.cols; col++) {
            REQUIRE(call, element_sign(weights, row, col) >= 0,
                    "weights is negative at row %zu, column %zu, which %s does not allow", row, col,
                    purpose);
        }
    }
    return KDELB_OK;
}

typedef struct filling {
    const packed *given;
    const weight_table *table;
    size_t rows_per_task;
    double *values, *masses;
    double *norms; /* of each task's rows, by column */
    atomic_bool *is_graded;
} filling;

/* Within four roundings: eight values at a time are added as a tree, and those sums exactly. */
static double total_size(const double *values, size_t count, size_t stride)
{
    twofold total = {0, 0};
    size_t at = 0;
    for (; at + 8 <= count; at += 8) {
        double pairs[4];
        for (size_t k = 0; k < 4; k++) {
            pairs[k] = fabs(values[(at + k) * stride]) + fabs(values[(at + k + 4) * stride]);
        }
        accumulate(&total, (pairs[0] + pairs[2]) + (pairs[1] + pairs[3]));
    }
    for (; at < count; at++) {
        accumulate(&total, fabs(values[at * stride]));
    }
    return twofold_value(total);
}

static kdelb_status fill_values(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)call;
    (void)workspace;
    const filling *work = shared;
    const weight_table *table = work->table;
    const span rows = piece_at(work->given->rows, work->rows_per_task, task);
    double *values = work->values + rows.first * table->columns;
    for (size_t col = 0; col < table->given_columns; col++) {
        const weight_column *column = &table->column[col];
        const double *given = work->given->values + rows.first * table->given_columns + col;
        /* Two factors, since one could overflow. */
        const double first = ldexp(1, -column->exponent / 2);
        const double second = ldexp(1, -column->exponent - -column->exponent / 2);
        size_t tiny = 0;
        for (size_t row = 0; row < rows.count; row++) {
            const double weight = given[row * table->given_columns];
            const double scaled = weight * first * second;
            values[row * table->columns + col] = scaled;
            tiny += (fabs(scaled) < LEAST_SAFE_WEIGHT) & (weight != 0);
        }
        for (size_t row = 0; tiny > 0 && row < rows.count; row++) {
            const double weight = given[row * table->given_columns];
            double *scaled = &values[row * table->columns + col];
            *scaled = *scaled == 0 && weight != 0 ? copysign(DBL_TRUE_MIN, weight) : *scaled;
            atomic_store_explicit(work->is_graded, true, memory_order_relaxed);
        }
        for (size_t row = 0;
             column->magnitude != NO_COLUMN && column->magnitude != col && row < rows.count;
             row++) {
            values[row * table->columns + column->magnitude] =
                fabs(values[row * table->columns + col]);
        }
        work->norms[task * table->given_columns + col] =
            total_size(values + col, rows.count, table->columns);
    }
    for (size_t row = 0; table->ones != NO_COLUMN && row < rows.count; row++) {
        values[row * table->columns + table->ones] = 1;
    }
    return KDELB_OK;
}

static kdelb_status fill_masses(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)call;
    (void)workspace;
    const filling *work = shared;
    const weight_table *table = work->table;
    const span rows = piece_at(work->given->rows, work->rows_per_task, task);
    double *masses = work->masses + rows.first;
    memset(masses, 0, rows.count * sizeof *masses);
    for (size_t col = 0; col < table->columns; col++) {
        const double *values = work->values + rows.first * table->columns + col;
        const double share =
            table->column[col].norm > 0 ? BOUND_SLACK / table->column[col].norm : 0;
        for (size_t row = 0; row < rows.count; row++) {
            masses[row] = greater(masses[row], fabs(values[row * table->columns]) * share);
        }
    }
    work->norms[task] = total_size(masses, rows.count, 1);
    return KDELB_OK;
}

static double total_over_tasks(const double *parts, size_t tasks, size_t stride)
{
    twofold total = {0, 0};
    for (size_t task = 0; task < tasks; task++) {
        accumulate(&total, parts[task * stride]);
    }
    return twofold_value(total);
}

static kdelb_status fill(scope *call, const packed *given, weight_column *column,
                         weight_table *table)
{
    atomic_bool is_graded = false;
    filling work = {.given = given,
                    .table = table,
                    .rows_per_task = size_max(pieces_of(VALUES_PER_TASK, table->columns), 16),
                    .is_graded = &is_graded};
    job passes = {.tasks = pieces_of(given->rows, work.rows_per_task),
                  .seconds = SECONDS_PER_VALUE * (double)(given->rows * table->columns),
                  .shared = &work,
                  .run = fill_values};
    /* As one block, which malloc keeps for the next call. It would give two back to the system. */
    ALLOCATE(call, work.values, given->rows * (table->columns + 1));
    work.masses = work.values + given->rows * table->columns;
    ALLOCATE(call, work.norms, passes.tasks * table->given_columns);
    TRY(parallel_for(call, &passes));
    for (size_t col = 0; col < table->given_columns; col++) {
        column[col].norm = total_over_tasks(work.norms + col, passes.tasks, table->given_columns);
        if (column[col].magnitude != NO_COLUMN) {
            column[column[col].magnitude].norm = column[col].norm;
        }
    }
    passes.run = fill_masses;
    TRY(parallel_for(call, &passes));
    table->total_mass = total_over_tasks(work.norms, passes.tasks, 1);
    table->values = (strided){work.values, table->columns};
    table->masses = (strided){work.masses, 1};
    table->floor = is_graded ? UNDERFLOW_MASS : 0;
    return KDELB_OK;
}

/* One column, which is its own magnitude and its own denominator. */
static kdelb_status set_to_ones(scope *call, size_t count, weight_column *column,
                                weight_table *table)
{
    double *constants = NULL;
    ALLOCATE(call, constants, 2);
    constants[0] = 1;
    constants[1] = BOUND_SLACK / (double)size_max(count, 1);
    *column = (weight_column){.norm = (double)count, .greatest = 1, .is_gauge = true};
    table->ones = 0;
    table->values = (strided){constants, 0};
    table->masses = (strided){constants + 1, 0};
    table->total_mass = BOUND_SLACK;
    return KDELB_OK;
}

kdelb_status weights_new(scope *call, kdelb_array given, size_t count, kdelb_kde_output output,
                         bool is_relative, weight_table *out)
{
    const size_t given_columns = given.type == KDELB_NONE ? 1 : given.cols;
    weight_column *column = NULL;
    ALLOCATE_ZEROED(call, column, 2 * given_columns + 1);
    *out = (weight_table){.given = given,
                          .given_columns = given_columns,
                          .columns = given_columns,
                          .ones = NO_COLUMN,
                          .column = column};
    if (array_is_empty(given)) {
        return set_to_ones(call, count, column, out);
    }
    packed values;
    TRY(pack(call, "weights", given, &values));
    out->is_wild = values.exceeds_double;
    for (size_t col = 0; col < given_columns; col++) {
        const bool is_signed = values.least[col] < 0;
        if (is_signed && output == KDELB_OUTPUT_LOG) {
            return weights_refuse_negative(call, given, "a logarithm");
        }
        const double greatest = greater(-values.least[col], values.greatest[col]);
        const int exponent = greatest > 0 ? ilogb(greatest) : 0;
        const size_t magnitude = !is_signed ? col : is_relative ? out->columns++ : NO_COLUMN;
        column[col] = (weight_column){
            .greatest = ldexp(greatest, -exponent), .exponent = exponent, .magnitude = magnitude};
        if (magnitude != NO_COLUMN) {
            column[magnitude] = column[col];
            column[magnitude].is_gauge = is_relative && greatest > 0;
        }
    }
    if (output == KDELB_OUTPUT_MEAN) {
        out->ones = out->columns++;
        column[out->ones] = (weight_column){
            .norm = (double)count, .greatest = 1, .magnitude = out->ones, .is_gauge = true};
    }
    return fill(call, &values, column, out);
}

kdelb_status strided_reorder(scope *call, strided rows, size_t width, row_list order, strided *out)
{
    *out = rows;
    if (rows.stride == 0) {
        return KDELB_OK;
    }
    double *copy = NULL;
    ALLOCATE(call, copy, order.count * width);
    for (size_t i = 0; i < order.count; i++) {
        const double *row = strided_row(rows, row_at(order, i));
        for (size_t col = 0; col < width; col++) {
            copy[i * width + col] = row[col];
        }
    }
    *out = (strided){copy, width};
    return KDELB_OK;
}
