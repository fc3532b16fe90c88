/* Arrays: the one interface to the double-precision and the multiprecision paths. */
#ifndef KDELB_ARRAY_H
#define KDELB_ARRAY_H

#include <kdelb/core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t kdelb_type;
enum {
    KDELB_NONE = 0, /* an absent optional argument */
    KDELB_F64 = 1,
    KDELB_F32 = 2,
    KDELB_I64 = 3,
    KDELB_U8 = 4,
    KDELB_MPFR = 5, /* elements are initialised mpfr_t */
    KDELB_MPQ = 6   /* elements are initialised, canonical mpq_t */
};

/* A view of numbers that the caller owns, one point per row; 48 bytes for ever. Element (i, j) is
 * data[i * row_stride + j * col_stride], so C, Fortran, sliced and reversed layouts all pass as
 * they are. A vector may be n x 1 or 1 x n.
 *
 * Inputs may have any type and are taken as exact. The output's type picks the path: F64 and F32
 * run the fast one, MPFR is good to its own precision, MPQ is exact. An output that overlaps an
 * input or itself is refused. */
typedef struct kdelb_array {
    void *data;
    size_t rows, cols;
    ptrdiff_t row_stride, col_stride;
    kdelb_type type;
    uint32_t owned; /* zero in a view; set by kdelb_array_new alone */
} kdelb_array;

/* Tells gcc that a view of an output, which is not yet set, reads nothing. */
#if defined(__GNUC__) && __GNUC__ >= 11
#define KDELB_UNREAD(argument) __attribute__((__access__(__none__, argument)))
#else
#define KDELB_UNREAD(argument)
#endif

/* Row-major views. They copy nothing and cannot fail. */
kdelb_array kdelb_view(kdelb_type type, const void *data, size_t rows, size_t cols) KDELB_UNREAD(2);
kdelb_array kdelb_f64(const double *data, size_t rows, size_t cols) KDELB_UNREAD(1);
kdelb_array kdelb_none(void);

/* A row-major array of zeros, which gives multiprecision to callers that do not link MPFR
 * themselves. `bits`, from 1 to 2^24, matters for MPFR only; the elements' precision must not be
 * changed. The caller frees `*out` with kdelb_array_free. A failure stores none. */
kdelb_status kdelb_array_new(kdelb_type type, size_t rows, size_t cols, size_t bits,
                             kdelb_array *out);
void kdelb_array_free(kdelb_array array); /* does nothing to a view */

/* Bits of precision: 53, 24, 63 and 8 for F64, F32, I64 and U8, and the greatest among the elements
 * for MPFR. Zero for MPQ, none, and an array that is not valid. */
size_t kdelb_array_bits(kdelb_array array);

/* Converts input `from` into output `to` of the same shape, to nearest with ties to even. A value
 * too large for `to`, or a NaN or infinity bound for I64, U8 or MPQ, is KDELB_ERROR_RANGE. */
kdelb_status kdelb_array_copy(kdelb_array from, kdelb_array to);

/* Sets one element of output `array`, to nearest. Text is a decimal such as -1.5e3, a ratio p/q,
 * inf or nan, whatever the locale, with any blanks around it. I64 and U8 take whole numbers. */
kdelb_status kdelb_array_parse(kdelb_array array, size_t row, size_t col, const char *text);

/* Writes one element of input `array` to `digits` significant digits, whatever the locale. Zero
 * digits means enough to read back, which for MPQ is p/q. `*needed`, unless `needed` is null, gets
 * the text's size with its terminator. A null `text` with zero capacity asks for that alone; any
 * other capacity below it is KDELB_ERROR_RANGE. */
kdelb_status kdelb_array_format(kdelb_array array, size_t row, size_t col, size_t digits,
                                char *text, size_t capacity, size_t *needed);

#ifdef __cplusplus
}
#endif
#endif
