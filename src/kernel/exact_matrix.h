/* Entries of the kernel matrix in intervals or rationals. Rows are targets, and columns sources. */
#ifndef KDELB_SRC_EXACT_MATRIX_H
#define KDELB_SRC_EXACT_MATRIX_H

#include "src/kernel/frame.h"

kdelb_status exact_matrix(scope *call, const pairing *pairs, kdelb_array out);
kdelb_status exact_matrix_entry(scope *call, const pairing *pairs, kdelb_array out, size_t row,
                                size_t col);

#endif
