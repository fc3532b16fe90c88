/* Many exponentials at one precision, several times faster than MPFR's. */
#ifndef KDELB_LIB_EXP_TABLE_H
#define KDELB_LIB_EXP_TABLE_H

#include "lib/exact/interval.h"

typedef struct exp_table exp_table;

/* Leaves `*out` null where a table would not repay its making over this many uses. */
kdelb_status exp_table_new(scope *call, size_t bits, double uses, const exp_table **out);

/* interval_exp, but up to 16 bits wider. The table may be null; else it has out's precision. */
void exp_table_apply(const exp_table *table, interval *out, const interval *x);

/* interval_power, for a table of any precision or none. It takes three intervals of scratch. */
void exp_table_power(const exp_table *table, interval *out, const interval *x, double exponent,
                     interval *scratch);

#endif
