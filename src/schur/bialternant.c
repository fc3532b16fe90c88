/* Cauchy's ratio, det x_i^(n_j) / prod_(i < j) (x_j - x_i), where n_j is j plus the j-th smallest
 * part. As a variable tends to d equal ones before it, dividing its row by those d differences
 * makes the row the d-th derivative over d!, which is C(n_j, d) x^(n_j - d). */
#include <math.h>

#include "src/schur/formula.h"

static int64_t exponent_at(instance problem, size_t col)
{
    return shape_part(problem.form, problem.variables - 1 - col) + (int64_t)col;
}

static workload measure(shape form, size_t variables)
{
    const double m = (double)variables;
    const double width = (double)shape_part(form, 0);
    const double length = (double)form.length;
    return (workload){.numbers = variables * variables + 2,
                      .steps = 2 * m * m,
                      .products = 2 * m * length * log2(width / length + 2),
                      .order = variables,
                      .entry_degree = width + m,
                      .determinant_degree = (double)form.cells + m * (m - 1) / 2};
}

static void fill_powers(const ring *over, instance problem, const number *x, number *row,
                        number *spare)
{
    schur_power(over, row, x, (uint64_t)exponent_at(problem, 0));
    for (size_t col = 1; col < problem.variables; col++) {
        const int64_t gap = exponent_at(problem, col) - exponent_at(problem, col - 1);
        schur_power(over, spare, x, (uint64_t)gap);
        over->multiply(number_at(over, row, col), number_at(over, row, col - 1), spare);
    }
}

/* From the row of the derivative before: each entry gains (n - d + 1) / (d x). */
static void fill_derivative(const ring *over, instance problem, const number *x, int64_t order,
                            const number *before, number *row, number *spare)
{
    over->set_integer(spare, order);
    over->multiply(spare, spare, x);
    for (size_t col = 0; col < problem.variables; col++) {
        number *entry = number_at(over, row, col);
        over->set_integer(entry, exponent_at(problem, col) - order + 1);
        over->multiply(entry, entry, number_at(over, before, col));
        over->divide(entry, entry, spare);
    }
}

static size_t twin_of(instance problem, size_t variable)
{
    return problem.twin ? problem.twin[variable] : variable;
}

/* Multiplies in a variable's differences from those before it, and returns how many are equal. */
static int64_t take_differences(const ring *over, instance problem, size_t variable,
                                number *vandermonde, number *spare)
{
    int64_t equal = 0;
    size_t twin = twin_of(problem, variable);
    for (size_t other = variable; other-- > 0;) {
        if (other == twin) {
            equal++;
            twin = twin_of(problem, other);
        } else {
            over->subtract(spare, number_at(over, problem.x, variable),
                           number_at(over, problem.x, other));
            over->multiply(vandermonde, vandermonde, spare);
        }
    }
    return equal;
}

/* Pivoting loses least with the highest powers first: widely spread variables then lose nothing. */
static void reverse_columns(const ring *over, number *matrix, size_t order, number *vandermonde,
                            number *spare)
{
    for (size_t row = 0; row < order; row++) {
        for (size_t col = 0; col < order / 2; col++) {
            schur_exchange(over, number_at(over, matrix, row * order + col),
                           number_at(over, matrix, (row + 1) * order - 1 - col), 1);
        }
    }
    over->set_integer(spare, order / 2 % 2 ? -1 : 1);
    over->multiply(vandermonde, vandermonde, spare);
}

static kdelb_status run(scope *call, const ring *over, instance problem, number *room, number *out)
{
    const size_t m = problem.variables;
    number *vandermonde = number_at(over, room, m * m);
    number *spare = number_at(over, vandermonde, 1);
    over->set_integer(vandermonde, 1);
    for (size_t variable = 0; variable < m; variable++) {
        TRY(scope_poll(call));
        const number *x = number_at(over, problem.x, variable);
        number *row = number_at(over, room, variable * m);
        const int64_t order = take_differences(over, problem, variable, vandermonde, spare);
        if (order == 0) {
            fill_powers(over, problem, x, row, spare);
        } else {
            const number *before = number_at(over, room, twin_of(problem, variable) * m);
            fill_derivative(over, problem, x, order, before, row, spare);
        }
    }
    if (over->is_better_pivot) {
        reverse_columns(over, room, m, vandermonde, spare);
    }
    TRY(over->determinant(call, over, room, m, out));
    over->divide(out, out, vandermonde);
    return KDELB_OK;
}

const formula SCHUR_BIALTERNANT = {measure, run, true};
