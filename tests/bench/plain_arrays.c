/* Copying, parsing and formatting, beside plain loops and the C library. */
#include "tests/bench/race.h"

static void transpose(const double *from, double *to, size_t rows, size_t cols)
{
    for (size_t row = 0; row < rows; row++) {
        for (size_t col = 0; col < cols; col++) {
            to[row * cols + col] = from[col * rows + row];
        }
    }
}

static void copies(size_t rows, size_t cols)
{
    const size_t count = rows * cols;
    const kdelb_array from = normal_array(rows, cols);
    const kdelb_array wide = new_array(KDELB_F64, rows, cols, 0);
    const kdelb_array narrow = new_array(KDELB_F32, rows, cols, 0);
    const kdelb_array whole = new_array(KDELB_I64, rows, cols, 0);
    const kdelb_array fine = new_array(KDELB_MPFR, rows, cols, 200);
    const double *in = from.data;
    double *doubles = wide.data;
    float *floats = narrow.data;
    int64_t *integers = whole.data;
#define EACH for (size_t at = 0; at < count; at++)
    RACE(kdelb_array_copy(from, wide), EACH doubles[at] = in[at], "copy %zu, F64", count);
    RACE(kdelb_array_copy(from, narrow), EACH floats[at] = (float)in[at], "copy %zu, to F32",
         count);
    RACE(kdelb_array_copy(narrow, wide), EACH doubles[at] = floats[at], "copy %zu, from F32",
         count);
    RACE(kdelb_array_copy(from, whole), EACH integers[at] = llrint(in[at]), "copy %zu, to I64",
         count);
    RACE(kdelb_array_copy(by_columns(from), wide), transpose(in, doubles, rows, cols),
         "copy %zu, transposed", count);
    RACE(kdelb_array_copy(from, fine), EACH mpfr_set_d((mpfr_ptr)fine.data + at, in[at], MPFR_RNDN),
         "copy %zu, to MPFR", count);
    RACE(kdelb_array_copy(fine, wide),
         EACH doubles[at] = mpfr_get_d((mpfr_ptr)fine.data + at, MPFR_RNDN), "copy %zu, from MPFR",
         count);
}

static void text(size_t bits)
{
    char digits[4000];
    const kdelb_array number = new_array(bits == 53 ? KDELB_F64 : KDELB_MPFR, 1, 1, bits);
    const int length = (int)(bits * 3 / 10 + 2);
    check(kdelb_array_parse(number, 0, 0, "22/7"));
    RACE(kdelb_array_format(number, 0, 0, 0, digits, sizeof digits, NULL),
         (void)(bits == 53 ? snprintf(digits, sizeof digits, "%.17g", *(double *)number.data)
                           : mpfr_snprintf(digits, sizeof digits, "%.*Rg", length, number.data)),
         "format %zu bits", bits);
    RACE(kdelb_array_parse(number, 0, 0, digits),
         bits == 53 ? (void)(*(double *)number.data = strtod(digits, NULL))
                    : (void)mpfr_set_str(number.data, digits, 10, MPFR_RNDN),
         "parse %zu bits", bits);
}

int main(void)
{
    copies(500, 6);
    copies(1000, 1000);
    text(53);
    text(500);
    text(10000);
    return 0;
}
