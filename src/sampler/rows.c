#include "src/sampler/rows.h"

#include <cblas.h>

double sampler_greatest_magnitude(const double *row, size_t count)
{
    double greatest = 0;
    for (size_t i = 0; i < count; i++) {
        greatest = fabs(row[i]) > greatest ? fabs(row[i]) : greatest;
    }
    return greatest;
}

void sampler_product(operand left, operand right, double kept, double *out)
{
    const int rows = (int)(left.is_transposed ? left.cols : left.rows);
    const int inner = (int)(left.is_transposed ? left.rows : left.cols);
    const int cols = (int)(right.is_transposed ? right.rows : right.cols);
    if (rows == 1) {
        cblas_dgemv(CblasRowMajor, right.is_transposed ? CblasNoTrans : CblasTrans, (int)right.rows,
                    (int)right.cols, 1, right.entries, (int)right.cols, left.entries, 1, kept, out,
                    1);
        return;
    }
    cblas_dgemm(CblasRowMajor, left.is_transposed ? CblasTrans : CblasNoTrans,
                right.is_transposed ? CblasTrans : CblasNoTrans, rows, cols, inner, 1, left.entries,
                (int)left.cols, right.entries, (int)right.cols, kept, out, cols);
}

void sampler_gram(const double *rows, size_t count, size_t dim, double factor, double kept,
                  double *out)
{
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)dim, (int)count, factor, rows, (int)dim,
                kept, out, (int)dim);
}
