/* Wichura's rational approximations, algorithm AS 241. Coefficients rise in degree. */
#include "lib/numeric/normal_quantile.h"

#include "lib/vector/elementary.h"

enum {
    TERMS = 8
};

typedef struct ratio {
    double above[TERMS], below[TERMS];
} ratio;

/* In CENTRE_EDGE^2 - (p - 1/2)^2, for |p - 1/2| <= CENTRE_EDGE. */
static const double CENTRE_EDGE = 0.425;
static const ratio CENTRE = {
    {3.3871328727963666080, 1.3314166789178437745e2, 1.9715909503065514427e3,
     1.3731693765509461125e4, 4.5921953931549871457e4, 6.7265770927008700853e4,
     3.3430575583588128105e4, 2.5090809287301226727e3},
    {1, 4.2313330701600911252e1, 6.8718700749205790830e2, 5.3941960214247511077e3,
     2.1213794301586595867e4, 3.9307895800092710610e4, 2.8729085735721942674e4,
     5.2264952788528545610e3}};

/* In the depth sqrt(-ln min(p, 1 - p)), less the depth at which each piece starts. */
static const double TAIL_DEPTH = 1.6;
static const ratio TAIL = {
    {1.42343711074968357734, 4.63033784615654529590, 5.76949722146069140550, 3.64784832476320460504,
     1.27045825245236838258, 2.41780725177450611770e-1, 2.27238449892691845833e-2,
     7.74545014278341407640e-4},
    {1, 2.05319162663775882187, 1.67638483018380384940, 6.89767334985100004550e-1,
     1.48103976427480074590e-1, 1.51986665636164571966e-2, 5.47593808499534494600e-4,
     1.05075007164441684324e-9}};

static const double FAR_DEPTH = 5;
static const ratio FAR = {
    {6.65790464350110377720, 5.46378491116411436990, 1.78482653991729133580,
     2.96560571828504891230e-1, 2.65321895265761230930e-2, 1.24266094738807843860e-3,
     2.71155556874348757815e-5, 2.01033439929228813265e-7},
    {1, 5.99832206555887937690e-1, 1.36929880922735805310e-1, 1.48753612908506148525e-2,
     7.86869131145613259100e-4, 1.84631831751005468180e-5, 1.42151175831644588870e-7,
     2.04426310338993978564e-15}};

SPECIALISED vec polynomial(const double coefficients[TERMS], vec x)
{
    vec sum = vec_all(coefficients[TERMS - 1]);
    UNROLL
    for (int term = TERMS - 2; term >= 0; term--) {
        sum = vec_fma(sum, x, vec_all(coefficients[term]));
    }
    return sum;
}

SPECIALISED void strip_quantiles(double *values)
{
    vec depth[STRIP_VECTORS];
    vec offset[STRIP_VECTORS];
    FOR_STRIP (v) {
        const vec probability = vec_load(values + v * LANES);
        offset[v] = probability - 0.5;
        depth[v] = vec_min(probability, 1 - probability);
    }
    strip_log2(depth);
    vec deepest = {0};
    FOR_STRIP (v) {
        depth[v] = vec_sqrt(depth[v] * -M_LN2);
        deepest = vec_max(deepest, depth[v]);
        const vec inner = CENTRE_EDGE * CENTRE_EDGE - offset[v] * offset[v];
        const vec outer = depth[v] - TAIL_DEPTH;
        const vec tail = polynomial(TAIL.above, outer);
        const vec above = vec_select(inner >= 0, offset[v] * polynomial(CENTRE.above, inner),
                                     vec_select(offset[v] < 0, -tail, tail));
        const vec below =
            vec_select(inner >= 0, polynomial(CENTRE.below, inner), polynomial(TAIL.below, outer));
        vec_store(values + v * LANES, above / below);
    }
    if (-vec_least(-deepest) <= FAR_DEPTH) {
        return;
    }
    FOR_STRIP (v) {
        const vec outer = depth[v] - FAR_DEPTH;
        const vec far = polynomial(FAR.above, outer) / polynomial(FAR.below, outer);
        vec_store(values + v * LANES, vec_select(outer > 0, vec_select(offset[v] < 0, -far, far),
                                                 vec_load(values + v * LANES)));
    }
}

void VECTOR_NAME(normal_quantiles)(double *values, size_t count)
{
    double last[STRIP];
    for (size_t done = 0; done < count; done += STRIP) {
        const size_t left = count - done;
        if (left < STRIP) {
            FOR_STRIP (v) {
                vec_store(last + v * LANES, vec_all(0.5));
            }
            memcpy(last, values + done, left * sizeof *last);
        }
        strip_quantiles(left < STRIP ? last : values + done);
        if (left < STRIP) {
            memcpy(values + done, last, left * sizeof *last);
        }
    }
}
