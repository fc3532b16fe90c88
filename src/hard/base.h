/* The law exp(-f0), where f0 is f without its chain. It needs no knowledge of the partition: it is
 * uniform on the box, or has a uniform direction and a log-concave radius. */
#ifndef KDELB_HARD_BASE_H
#define KDELB_HARD_BASE_H

#include "lib/numeric/random.h"
#include "src/hard/instance.h"

/* The radius is drawn by rejection from a hat over its density: level from one edge to the other,
 * and exponential beyond each. */
typedef struct base_law {
    hard_shape shape;
    double mode;
    double edges[2], rates[2];
    double cumulative[3]; /* mass: of the lower tail, the upper, and the level part */
} base_law;

void hard_base_new(const hard_shape *shape, base_law *out);

/* Draws a point, and returns f0 there. */
double hard_base_draw(const base_law *law, random_stream *stream, double *point);

#endif
