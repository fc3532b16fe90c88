/* Conversion between checked arrays of one shape, to nearest. */
#ifndef KDELB_LIB_CONVERT_H
#define KDELB_LIB_CONVERT_H

#include <kdelb/array.h>

#include "lib/call/scope.h"
#include "lib/vector/cpu.h"

kdelb_status array_convert(scope *call, kdelb_array from, const char *name, kdelb_array to);

/* Fails, with `to` unspecified, for multiprecision and where a value does not pass through a double
 * exactly or does not fit. */
bool array_convert_quickly(kdelb_array from, kdelb_array to);

/* The same for arrays of one row. */
typedef bool row_conversion_fn(const kdelb_array *from, const kdelb_array *to);
CPU_DECLARE(row_conversion_fn, array_convert_row);

#endif
