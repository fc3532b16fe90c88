#include "src/sampler/rows.h"

#include "lib/vector/vector.h"

static void add(double factor, const double *x, double *y, size_t count)
{
    size_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        vec_store(y + at, vec_fma(vec_all(factor), vec_load(x + at), vec_load(y + at)));
    }
    for (; at < count; at++) {
        y[at] += factor * x[at];
    }
}

static void multiply(const double *x, const double *y, double *out, size_t count)
{
    size_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        vec_store(out + at, vec_load(x + at) * vec_load(y + at));
    }
    for (; at < count; at++) {
        out[at] = x[at] * y[at];
    }
}

static double kick(double step, const double *gradient, double *momentum, size_t count)
{
    const double half = -step / 2;
    vec squares = {0};
    size_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        const vec force = vec_load(gradient + at);
        const vec halfway = vec_fma(vec_all(half), force, vec_load(momentum + at));
        squares = vec_fma(halfway, halfway, squares);
        vec_store(momentum + at, vec_fma(vec_all(half), force, halfway));
    }
    double total = vec_sum(squares);
    for (; at < count; at++) {
        const double halfway = momentum[at] + half * gradient[at];
        total += halfway * halfway;
        momentum[at] = halfway + half * gradient[at];
    }
    return total / 2;
}

/* A level that does not move gives an infinite time or a NaN, and either loses every comparison. */
static size_t fly(const flight *path, double *time)
{
    const size_t count = path->count;
    vec soonest = vec_all(*time);
    vec winner = vec_all((double)count);
    vec index = {0};
    for (size_t lane = 0; lane < LANES; lane++) {
        index[lane] = (double)lane;
    }
    size_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        const vec rate = vec_load(path->rate + at);
        const vec level = vec_load(path->level + at);
        const vec gap = vec_select(rate > 0, vec_load(path->upper + at) - level,
                                   level - vec_load(path->lower + at));
        const vec wait = gap / vec_abs(rate);
        winner = vec_select(wait < soonest, index, winner);
        soonest = vec_select(wait < soonest, wait, soonest);
        index += (double)LANES;
    }
    double least = vec_least(soonest);
    size_t met = (size_t)vec_least(vec_select(soonest == least, winner, vec_all((double)count)));
    for (; at < count; at++) {
        const double gap = path->rate[at] > 0 ? path->upper[at] - path->level[at]
                                              : path->level[at] - path->lower[at];
        const double wait = gap / fabs(path->rate[at]);
        met = wait < least ? at : met;
        least = wait < least ? wait : least;
    }
    least = least > 0 ? least : 0; /* rounding may have left a level just outside */
    add(least, path->rate, path->level, count);
    *time -= least;
    return met;
}

static size_t find_stray(const flight *path, size_t first)
{
    size_t at = first;
    for (; at + LANES <= path->count; at += LANES) {
        const vec level = vec_load(path->level + at);
        if (vec_least(vec_min(vec_load(path->upper + at) - level,
                              level - vec_load(path->lower + at))) < 0) {
            break;
        }
    }
    while (at < path->count &&
           !(path->level[at] > path->upper[at] || path->level[at] < path->lower[at])) {
        at++;
    }
    return at;
}

const row_routines VECTOR_NAME(sampler_rows) = {add, multiply, kick, fly, find_stray};
