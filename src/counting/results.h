/* From enclosures to the caller's arrays. */
#ifndef KDELB_SRC_COUNTING_RESULTS_H
#define KDELB_SRC_COUNTING_RESULTS_H

#include "src/counting/system.h"

/* Stores a value if it is accurate enough for its element, and else clears `*met`. */
kdelb_status counting_store(scope *call, const char *name, kdelb_array out, size_t row, size_t col,
                            interval *value, bool *met);

/* The same for a whole column, whose accuracy and range are those of its largest entry. */
kdelb_status counting_store_column(scope *call, kdelb_array out, size_t col, interval *values,
                                   bool *met);

kdelb_status counting_store_zero(scope *call, kdelb_array out);

/* The public functions of these names, for checked arrays. */
kdelb_status counting_determinant(scope *call, const kdelb_counting *m, kdelb_array out);
kdelb_status counting_tau(scope *call, const kdelb_counting *m, kdelb_array out);
kdelb_status counting_inverse(scope *call, const kdelb_counting *m, kdelb_array out);
kdelb_status counting_series(scope *call, const kdelb_counting *m, size_t degree, kdelb_array out);

#endif
