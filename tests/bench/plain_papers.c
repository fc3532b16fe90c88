/* The papers' objects, beside their textbook formulas with no check of accuracy. */
#include "tests/bench/race.h"

enum {
    MOST_ORDER = 65,
    BITS = 1000
};

static double determinant(double matrix[][MOST_ORDER], size_t order)
{
    double product = 1;
    for (size_t step = 0; step < order; step++) {
        product *= matrix[step][step];
        for (size_t row = step + 1; row < order; row++) {
            const double factor = matrix[row][step] / matrix[step][step];
            for (size_t col = step; col < order; col++) {
                matrix[row][col] -= factor * matrix[step][col];
            }
        }
    }
    return product;
}

static void jacobi_trudi(const int64_t *parts, size_t length, kdelb_array x, double *out)
{
    static double matrix[MOST_ORDER][MOST_ORDER];
    for (size_t row = 0; row < x.rows; row++) {
        double complete[MOST_ORDER] = {1};
        for (size_t col = 0; col < x.cols; col++) {
            for (size_t k = 1; k < (size_t)parts[0] + length; k++) {
                complete[k] += ((double *)x.data)[row * x.cols + col] * complete[k - 1];
            }
        }
        for (size_t i = 0; i < length; i++) {
            for (size_t j = 0; j < length; j++) {
                const int64_t k = parts[i] + (int64_t)j - (int64_t)i;
                matrix[i][j] = k < 0 ? 0 : complete[k];
            }
        }
        out[row] = determinant(matrix, length);
    }
}

static double principal(const int64_t *parts, size_t length, size_t variables, double q)
{
    double value = 1;
    for (size_t i = 0; i < length; i++) {
        for (size_t j = i + 1; j < variables; j++) {
            value *=
                (pow(q, (double)(parts[i] - (j < length ? parts[j] : 0)) + (double)(j - i)) - 1) /
                (pow(q, (double)(j - i)) - 1);
        }
    }
    return value;
}

static void principals(const int64_t *parts, size_t length, size_t variables, const double *q,
                       kdelb_array out)
{
    for (size_t row = 0; row < out.rows; row++) {
        ((double *)out.data)[row] = principal(parts, length, variables, q[row]);
    }
}

static void schur(const int64_t *parts, size_t length, size_t variables, size_t rows)
{
    const kdelb_array x = normal_array(rows, variables);
    const kdelb_array out = new_array(KDELB_F64, rows, 1, 0);
    double *values = x.data;
    for (size_t at = 0; at < rows * variables; at++) {
        values[at] = 0.2 + drand48();
    }
    kdelb_schur *shape = NULL;
    check(kdelb_schur_new(NULL, parts, length, &shape));
    RACE(kdelb_schur_eval(shape, KDELB_SCHUR_AUTO, x, out),
         jacobi_trudi(parts, length, x, out.data), "Schur values, %zu parts, %zu by %zu", length,
         rows, variables);
    RACE(kdelb_schur_principal(shape, variables, kdelb_f64(values, rows, 1), out),
         principals(parts, length, variables, values, out),
         "principal specialisation, %zu parts, %zu by %zu", length, rows, variables);
    kdelb_schur_free(shape);
}

/* Fills M for the rational quadratic of shape 2 on alpha_l = l / D^2, and eliminates if asked. */
static void plain_counting(kdelb_array matrix, size_t steps)
{
    const size_t size = matrix.rows;
    mpfr_ptr m = matrix.data;
    MPFR_DECL_INIT(factor, BITS);
    for (size_t at = 0; at < size * size; at++) {
        mpfr_set_ui(m + at, at / size * (at % size), MPFR_RNDN);
        mpfr_div_ui(m + at, m + at, (size - 1) * (size - 1), MPFR_RNDN);
        mpfr_add_ui(m + at, m + at, 1, MPFR_RNDN);
        mpfr_pow_si(m + at, m + at, -2, MPFR_RNDN);
    }
    for (size_t step = 0; step < steps; step++) {
        for (size_t row = step + 1; row < size; row++) {
            mpfr_div(factor, m + row * size + step, m + step * size + step, MPFR_RNDN);
            for (size_t col = step; col < size; col++) {
                mpfr_fms(m + row * size + col, factor, m + step * size + col, m + row * size + col,
                         MPFR_RNDN);
            }
        }
    }
}

static void counting(size_t distance)
{
    const kdelb_array matrix = new_array(KDELB_MPFR, distance + 1, distance + 1, BITS);
    const kdelb_array column = new_array(KDELB_MPFR, distance + 1, 1, BITS / 2);
    const kdelb_array number = new_array(KDELB_MPFR, 1, 1, BITS / 2);
    const kdelb_array rhs = normal_array(distance + 1, 1);
    kdelb_kernel *kernel = NULL;
    kdelb_counting *m = NULL;
    check(kdelb_kernel_new(KDELB_KERNEL_RATIONAL_QUADRATIC, 1, 2, &kernel));
    check(kdelb_counting_new(NULL, kernel, distance, NULL, &m));
    RACE(kdelb_counting_matrix(m, matrix), plain_counting(matrix, 0), "counting matrix, D = %zu",
         distance);
    RACE(kdelb_counting_det(m, number), plain_counting(matrix, distance),
         "its determinant, D = %zu", distance);
    RACE(kdelb_counting_solve(m, rhs, column), plain_counting(matrix, distance),
         "its solve, D = %zu", distance);
    kdelb_counting_free(m);
    kdelb_kernel_free(kernel);
}

static void plain_encode(const uint8_t *bits, int64_t *codes, size_t count)
{
    const int64_t basis[] = {385, 231, 330, 210};
    volatile int64_t modulus = 1155;
    for (size_t at = 0; at < count; at++) {
        int64_t code = 0;
        for (size_t k = 0; k < 4; k++) {
            code += bits[4 * at + k] * basis[k];
        }
        codes[at] = code % modulus;
    }
}

static void plain_lift(kdelb_array x, kdelb_array out, int64_t sign)
{
    const int64_t *in = x.data;
    for (size_t row = 0; row < x.rows; row++) {
        for (size_t a = 0; a < x.cols; a++) {
            for (size_t b = 0; b < x.cols; b++) {
                ((int64_t *)out.data)[(row * x.cols + a) * x.cols + b] =
                    sign * in[row * x.cols + a] * in[row * x.cols + b];
            }
        }
    }
}

static void orthogonal(size_t rows)
{
    const kdelb_array bits = new_array(KDELB_U8, rows, 8, 0);
    const kdelb_array codes = new_array(KDELB_I64, rows, 2, 0);
    const kdelb_array left = new_array(KDELB_I64, rows, 4, 0);
    const kdelb_array right = new_array(KDELB_I64, rows, 4, 0);
    for (size_t at = 0; at < 8 * rows; at++) {
        ((uint8_t *)bits.data)[at] = drand48() < 0.5;
    }
    kdelb_ov *ov = NULL;
    check(kdelb_ov_new(NULL, 8, 2, NULL, 0, &ov));
    RACE(kdelb_ov_encode(ov, bits, codes), plain_encode(bits.data, codes.data, 2 * rows),
         "encode %zu vectors", rows);
    RACE(kdelb_ov_lift(NULL, codes, codes, left, right),
         (plain_lift(codes, left, 1), plain_lift(codes, right, -1)), "lift %zu vectors", rows);
    kdelb_ov_free(ov);
}

static void plain_logistic(kdelb_array design, kdelb_array points, double *values,
                           double *gradients)
{
    const size_t dim = design.cols;
    for (size_t point = 0; point < points.rows; point++) {
        const double *x = (double *)points.data + point * dim;
        for (const double *row = design.data; row < (double *)design.data + design.rows * dim;
             row += dim) {
            double z = 0;
            for (size_t axis = 0; axis < dim; axis++) {
                z += row[axis] * x[axis];
            }
            const double e = exp(z);
            values[point] += log1p(e);
            for (size_t axis = 0; axis < dim; axis++) {
                gradients[point * dim + axis] += row[axis] * (e / (1 + e));
            }
        }
    }
}

static void logistic(size_t rows, size_t dim, size_t count)
{
    const kdelb_array design = normal_array(rows, dim);
    const kdelb_array points = normal_array(count, dim);
    const kdelb_array values = new_array(KDELB_F64, count, 1, 0);
    const kdelb_array gradients = new_array(KDELB_F64, count, dim, 0);
    const kdelb_array narrow_points = by_columns(converted(points, KDELB_F32, 0));
    const kdelb_array narrow_gradients = by_columns(converted(gradients, KDELB_F32, 0));
    kdelb_potential *f = NULL;
    kdelb_oracle *oracle = NULL;
    check(kdelb_potential_logistic(design, new_array(KDELB_U8, rows, 1, 0), 1, &f));
    check(kdelb_oracle_new(NULL, f, NULL, &oracle));
    RACE(kdelb_oracle_query(oracle, points, values, gradients),
         plain_logistic(design, points, values.data, gradients.data),
         "logistic %zu by %zu, %zu points", rows, dim, count);
    RACE(kdelb_oracle_query(oracle, narrow_points, values, narrow_gradients),
         plain_logistic(design, points, values.data, gradients.data),
         "logistic %zu by %zu, %zu points by columns in F32", rows, dim, count);
    kdelb_oracle_free(oracle);
    kdelb_potential_free(f);
}

int main(void)
{
    schur((int64_t[]){4, 2, 1}, 3, 5, 1);
    schur((int64_t[]){4, 2, 1}, 3, 5, 5000);
    schur((int64_t[]){17, 13, 9, 9, 4, 2, 1}, 7, 19, 500);
    counting(7);
    counting(45);
    orthogonal(100);
    orthogonal(100000);
    logistic(60, 4, 3);
    logistic(7000, 37, 11);
    return 0;
}
