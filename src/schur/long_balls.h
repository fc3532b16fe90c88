/* A ring of balls at any precision. A formula spends its time in sums of products, which take a
 * quarter as long here as in intervals: one multiplication in place of two, and no shifts. */
#ifndef KDELB_SRC_LONG_BALLS_H
#define KDELB_SRC_LONG_BALLS_H

#include "src/schur/result.h"
#include "src/schur/ring.h"

extern const ring SCHUR_LONG_BALLS;

/* `count` zeros, owned by the scope, that keep at least `bits` bits. */
kdelb_status schur_long_balls_new(scope *call, size_t count, size_t bits, number **out);

/* Encloses a defined, finite interval of no more bits than the ball was made for. */
void schur_long_ball_enclose(number *out, const interval *x);

/* As schur_store_interval, using `room`. A ball whose exponent overflowed is KDELB_ERROR_RANGE. */
kdelb_status schur_store_long_ball(scope *call, destination to, const number *value, interval *room,
                                   bool *met);

#endif
