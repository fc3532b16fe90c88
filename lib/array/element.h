/* Single elements of checked arrays. */
#ifndef KDELB_LIB_ELEMENT_H
#define KDELB_LIB_ELEMENT_H

#include <kdelb/array.h>

#include "lib/call/parallel.h"
#include "lib/exact/interval.h"

/* Zero for none and for an unknown type. */
size_t element_size(kdelb_type type);
const char *element_type_name(kdelb_type type);

static inline bool element_is_integer(kdelb_type type)
{
    return type == KDELB_I64 || type == KDELB_U8;
}

static inline bool element_is_multiprecision(kdelb_type type)
{
    return type == KDELB_MPFR || type == KDELB_MPQ;
}

/* Whether results of this type come from the fast path. */
static inline bool element_is_hardware_float(kdelb_type type)
{
    return type == KDELB_F64 || type == KDELB_F32;
}

static inline void *element_at(kdelb_array array, size_t row, size_t col)
{
    const ptrdiff_t index = (ptrdiff_t)row * array.row_stride + (ptrdiff_t)col * array.col_stride;
    return (char *)array.data + index * (ptrdiff_t)element_size(array.type);
}

static inline kdelb_array array_part(kdelb_array array, span rows, span cols)
{
    return (kdelb_array){element_at(array, rows.first, cols.first),
                         rows.count,
                         cols.count,
                         array.row_stride,
                         array.col_stride,
                         array.type,
                         0};
}

static inline kdelb_array element_view(kdelb_array array, size_t row, size_t col)
{
    return kdelb_view(array.type, element_at(array, row, col), 1, 1);
}

/* The element's precision; EXACT for MPQ. */
size_t element_bits(kdelb_array array, size_t row, size_t col);

/* Of a finite element. */
int element_sign(kdelb_array array, size_t row, size_t col);
void element_enclose(kdelb_array array, size_t row, size_t col, interval *out);

/* Sets `out` to the element, rounded to odd. With at least two bits to spare, rounding `out` again
 * gives what rounding the element itself would. */
void element_read(kdelb_array array, size_t row, size_t col, mpfr_ptr out);

/* Makes a truncated value odd if truncation changed it. */
void round_to_odd(mpfr_ptr truncated, int rounding);

/* Store to nearest. A value too large for the type, or for the caller's MPFR exponent range, is
 * KDELB_ERROR_RANGE; one too small becomes subnormal or zero. */
kdelb_status element_write(scope *call, const char *name, kdelb_array array, size_t row, size_t col,
                           mpfr_srcptr value);
kdelb_status element_write_ratio(scope *call, const char *name, kdelb_array array, size_t row,
                                 size_t col, mpq_srcptr value);
/* Stores the middle of a defined interval. */
kdelb_status element_write_interval(scope *call, const char *name, kdelb_array array, size_t row,
                                    size_t col, interval *value);

/* Converts one row between arrays of one shape, with the same rules. */
kdelb_status element_convert_row(scope *call, kdelb_array from, const char *name, kdelb_array to,
                                 size_t row);

/* Whether all of x is smaller in size than the least normal number of a real type. */
bool element_would_underflow(const scope *call, kdelb_type type, const interval *x);

#endif
