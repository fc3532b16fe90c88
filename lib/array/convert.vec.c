/* Loops that the compiler vectorises, one for each pair of hardware types. */
#include "lib/array/convert.h"

#include <float.h>

#include "lib/vector/vector.h"

SPECIALISED uint64_t bits_of(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* `doubts` counts the values that these cannot serve. */

SPECIALISED double load(kdelb_type type, const void *data, ptrdiff_t at, int64_t *doubts)
{
    if (type == KDELB_I64) {
        const double value = (double)((const int64_t *)data)[at];
        *doubts += fabs(value) >= 0x1p53;
        return value;
    }
    return type == KDELB_F64   ? ((const double *)data)[at]
           : type == KDELB_F32 ? ((const float *)data)[at]
                               : (double)(int32_t)((const uint8_t *)data)[at];
}

SPECIALISED void put(kdelb_type type, void *data, ptrdiff_t at, double value, int64_t *doubts)
{
    if (type == KDELB_F64) {
        ((double *)data)[at] = value;
    } else if (type == KDELB_F32) {
        ((float *)data)[at] = (float)value;
        *doubts += fabs(value) > FLT_MAX;
    } else {
        const uint64_t nearest = bits_of(value + ROUNDER) - bits_of(ROUNDER);
        if (type == KDELB_I64) {
            ((int64_t *)data)[at] = (int64_t)nearest;
            *doubts += !(fabs(value) < 0x1p51);
        } else {
            ((uint8_t *)data)[at] = (uint8_t)nearest;
            *doubts += nearest > UINT8_MAX;
        }
    }
}

SPECIALISED bool convert_strided(kdelb_type from_type, const void *restrict from,
                                 ptrdiff_t from_stride, kdelb_type to_type, void *restrict to,
                                 ptrdiff_t to_stride, ptrdiff_t count)
{
    int64_t doubts = 0;
    for (ptrdiff_t at = 0; at < count; at++) {
        if (from_type == KDELB_I64 && to_type == KDELB_I64) {
            ((int64_t *)to)[at * to_stride] = ((const int64_t *)from)[at * from_stride];
        } else {
            put(to_type, to, at * to_stride, load(from_type, from, at * from_stride, &doubts),
                &doubts);
        }
    }
    return doubts == 0;
}

SPECIALISED bool convert_between(kdelb_type from_type, const kdelb_array *from, kdelb_type to_type,
                                 const kdelb_array *to)
{
    const ptrdiff_t count = (ptrdiff_t)from->cols;
    return from->col_stride == 1 && to->col_stride == 1
               ? convert_strided(from_type, from->data, 1, to_type, to->data, 1, count)
               : convert_strided(from_type, from->data, from->col_stride, to_type, to->data,
                                 to->col_stride, count);
}

SPECIALISED bool convert_from(kdelb_type type, const kdelb_array *from, const kdelb_array *to)
{
    return to->type == KDELB_F64   ? convert_between(type, from, KDELB_F64, to)
           : to->type == KDELB_F32 ? convert_between(type, from, KDELB_F32, to)
           : to->type == KDELB_I64 ? convert_between(type, from, KDELB_I64, to)
                                   : convert_between(type, from, KDELB_U8, to);
}

bool VECTOR_NAME(array_convert_row)(const kdelb_array *from, const kdelb_array *to)
{
    return from->type == KDELB_F64   ? convert_from(KDELB_F64, from, to)
           : from->type == KDELB_F32 ? convert_from(KDELB_F32, from, to)
           : from->type == KDELB_I64 ? convert_from(KDELB_I64, from, to)
                                     : convert_from(KDELB_U8, from, to);
}
