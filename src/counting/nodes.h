/* The nodes of a counting matrix. */
#ifndef KDELB_SRC_COUNTING_NODES_H
#define KDELB_SRC_COUNTING_NODES_H

#include "src/counting/system.h"

/* Each completes a handle that has its kernel, traits and size. The arrays' shapes are checked. */
kdelb_status nodes_from_rule(scope *call, kdelb_counting *m, node_rule rule);
kdelb_status nodes_from_arrays(scope *call, kdelb_counting *m, kdelb_array alpha,
                               kdelb_array offset);

/* For an exponential kernel: x = exp(-scale alpha) in `order`, which is falling, and the D gaps
 * between neighbours, free of cancellation. */
kdelb_status nodes_enclose_values(scope *call, const kdelb_counting *m, size_t bits, interval **x,
                                  interval **gaps);

/* Sets exact `out` to the slope of a row with exact nodes: scale alpha, and for a binomial kernel
 * that over 1 + scale c. */
void nodes_slope(const kdelb_counting *m, size_t row, interval *out);

/* The rules that are found numerically. Each sets exact reaches[l] = alpha_l D for 0 < l < D. */
void spacing_chebyshev(size_t max_distance, interval *reaches);
void spacing_in_power(double scale, double power, size_t max_distance, interval *reaches);
kdelb_status spacing_rational(scope *call, double scale, double power, size_t max_distance,
                              interval *reaches);
kdelb_status spacing_about_cusp(scope *call, size_t max_distance, interval *reaches);

#endif
