#include <kdelb/closest_pair.h>

#include "lib/array/check.h"
#include "lib/array/element.h"
#include "src/closest_pair/match.h"

static kdelb_status check_set(scope *call, kdelb_metric metric, const char *name, kdelb_array set,
                              size_t dim)
{
    TRY(points_check(call, name, set, dim));
    REQUIRE(call, set.rows > 0, "%s has no rows, so there is no pair", name);
    REQUIRE(call, metric != KDELB_METRIC_HAMMING || set.type == KDELB_U8,
            "%s is %s, but the Hamming metric takes bits packed in U8", name,
            element_type_name(set.type));
    return KDELB_OK;
}

static kdelb_status write_distance(scope *call, kdelb_array out, const interval *distance)
{
    if (element_is_integer(out.type)) {
        if (mpz_cmp_ui(mpq_denref(distance->ratio), 1) != 0) {
            return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                        "distance is %s, but the distance is not an integer",
                        element_type_name(out.type));
        }
    } else if (out.type != KDELB_MPQ && !interval_is_zero(distance)) {
        interval *rounded = NULL;
        TRY(intervals_new(call, 1, 64, &rounded));
        interval_set_ratio(rounded, distance->ratio);
        if (element_would_underflow(call, out.type, rounded)) {
            return FAIL(call, KDELB_ERROR_RANGE, "the distance is too small for %s: use %s",
                        element_type_name(out.type), out.type == KDELB_MPFR ? "MPQ" : "MPFR");
        }
    }
    return element_write_ratio(call, "distance", out, 0, 0, distance->ratio);
}

static kdelb_status find(scope *call, kdelb_metric metric, kdelb_array x, kdelb_array y,
                         match *pair, kdelb_array out)
{
    REQUIRE(call, metric == KDELB_METRIC_SQUARED_EUCLIDEAN || metric == KDELB_METRIC_HAMMING,
            "metric %d is unknown", (int)metric);
    TRY(check_set(call, metric, "x", x, 0));
    TRY(check_set(call, metric, "y", y, x.cols));
    interval *distance = NULL;
    if (out.type != KDELB_NONE) {
        TRY(array_check_shape(call, "distance", &out, 1, 1));
        TRY(array_check_apart(call, "distance", out, "x", x));
        TRY(array_check_apart(call, "distance", out, "y", y));
        TRY(intervals_new(call, 1, EXACT, &distance));
    }
    TRY((metric == KDELB_METRIC_HAMMING ? closest_hamming : closest_euclidean)(call, x, y, pair,
                                                                               distance));
    return distance ? write_distance(call, out, distance) : KDELB_OK;
}

kdelb_status kdelb_closest_pair(const kdelb_context *context, kdelb_metric metric, kdelb_array x,
                                kdelb_array y, size_t *i, size_t *j, kdelb_array distance)
{
    scope call;
    scope_begin(&call, context);
    match pair = {0};
    const kdelb_status status = find(&call, metric, x, y, &pair, distance);
    match_report(pair, i, j);
    return scope_end(&call, status);
}
