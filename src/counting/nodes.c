#include "src/counting/nodes.h"

#include <stdlib.h>

#include "lib/array/element.h"
#include "lib/array/pack.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"

enum {
    /* However coarse its type, a node is legal only to within this many bits. */
    LEAST_NODE_BITS = 24,
    /* Of an exact node, so that D of them, and their products, stay far within memory. */
    MOST_NODE_BITS = 1 << 18
};

void nodes_slope(const kdelb_counting *m, size_t row, interval *out)
{
    interval_set_integer(out, 1);
    if (m->traits.is_binomial) {
        interval_multiply_double(out, &m->offset[row], m->kernel.scale);
        interval_add_double(out, out, 1);
    }
    interval_divide(out, &m->alpha[row], out);
    interval_multiply_double(out, out, m->kernel.scale);
}

/* Rows with equal keys are proportional. */
typedef struct row_key {
    mpq_srcptr slope, offset; /* the offset is null where it only scales the row */
    size_t row;
} row_key;

static int compare_keys(const row_key *left, const row_key *right)
{
    const int by_slope = mpq_cmp(left->slope, right->slope);
    return by_slope == 0 && left->offset ? mpq_cmp(left->offset, right->offset) : by_slope;
}

static int compare_rows(const void *left, const void *right)
{
    const int by_key = compare_keys(left, right);
    return by_key ? by_key : ((const row_key *)left)->row < ((const row_key *)right)->row ? -1 : 1;
}

/* Finds what the exact nodes imply: the offsets, the order and any twins. */
static kdelb_status survey_rows(scope *call, kdelb_counting *m)
{
    ALLOCATE(call, m->order, m->size);
    const size_t mark = memory_mark(call);
    interval *slopes = NULL;
    row_key *keys = NULL;
    TRY(intervals_new(call, m->size, EXACT, &slopes));
    ALLOCATE(call, keys, m->size);
    for (size_t row = 0; row < m->size; row++) {
        m->has_offsets |= !interval_is_zero(&m->offset[row]);
    }
    m->is_sign_regular = m->traits.is_exponential || m->traits.is_binomial ||
                         (m->traits.cauchy_power > 0 && !m->has_offsets);
    for (size_t row = 0; row < m->size; row++) {
        nodes_slope(m, row, &slopes[row]);
        const bool only_scales = m->is_sign_regular || interval_is_zero(&slopes[row]);
        keys[row] = (row_key){slopes[row].ratio, only_scales ? NULL : m->offset[row].ratio, row};
    }
    qsort(keys, m->size, sizeof *keys, compare_rows);
    for (size_t rank = 0; rank < m->size; rank++) {
        m->order[rank] = keys[rank].row;
        if (rank > 0 && m->twins[1] == 0 && compare_keys(&keys[rank - 1], &keys[rank]) == 0) {
            m->twins[0] = keys[rank - 1].row;
            m->twins[1] = keys[rank].row;
        }
    }
    memory_release(call, mark);
    return KDELB_OK;
}

static kdelb_status make_exact_nodes(scope *call, kdelb_counting *m)
{
    TRY(intervals_new(call, 2 * m->size, EXACT, &m->alpha));
    m->offset = m->alpha + m->size;
    return KDELB_OK;
}

static bool is_too_long(const interval *node)
{
    return node->is_undefined || interval_exact_bits(node) > MOST_NODE_BITS;
}

/* The steepest equal slopes for which row l can meet the edge midway between columns l and l + 1.
 * That makes M triangular, with one value along each diagonal. */
static void set_staircase(kdelb_counting *m)
{
    /* The edge is at 1 / scale, and the rows must fit both below it and between it and 1. */
    const double scale = m->kernel.scale;
    for (size_t row = 0; row < m->size; row++) {
        interval *alpha = &m->alpha[row];
        interval *offset = &m->offset[row];
        interval_set_double(alpha, scale < 2 ? scale - 1 : 1);
        interval_divide_double(alpha, alpha, (double)m->size - 0.5);
        interval_multiply_double(offset, alpha, -0.5 - (double)row);
        interval_add_double(offset, offset, 1);
        interval_divide_double(offset, offset, scale);
        interval_divide_double(alpha, alpha, scale);
    }
}

/* Sets each alpha to its row's reach, alpha D, which runs from 0 to 1. */
static kdelb_status set_reaches(scope *call, kdelb_counting *m, node_rule rule)
{
    const size_t last = m->size - 1;
    for (size_t row = 1; row <= last; row++) {
        interval_set_integer(&m->alpha[row], (int64_t)row);
        interval_divide_double(&m->alpha[row], &m->alpha[row], (double)last);
    }
    if (rule == NODES_CHEBYSHEV) {
        spacing_chebyshev(last, m->alpha);
    } else if (rule == NODES_CHEBYSHEV_IN_POWER) {
        spacing_in_power(m->kernel.scale, m->kernel.shape, last, m->alpha);
    } else if (rule == NODES_REFLECTED_RATIONAL) {
        TRY(spacing_about_cusp(call, last, m->alpha));
    } else if (rule == NODES_CHEBYSHEV_RATIONAL) {
        const double power = m->traits.cauchy_power > 0 ? m->traits.cauchy_power : 1;
        TRY(spacing_rational(call, m->kernel.scale, power, last, m->alpha));
    }
    return KDELB_OK;
}

kdelb_status nodes_from_rule(scope *call, kdelb_counting *m, node_rule rule)
{
    m->rule = rule;
    if (rule == NODES_EVEN_IN_VALUE || rule == NODES_CHEBYSHEV_IN_VALUE) {
        m->is_sign_regular = true;
        ALLOCATE(call, m->order, m->size);
        for (size_t row = 0; row < m->size; row++) {
            m->order[row] = row;
        }
        return KDELB_OK;
    }
    TRY(make_exact_nodes(call, m));
    if (rule == NODES_STAIRCASE) {
        set_staircase(m);
        return survey_rows(call, m);
    }
    TRY(set_reaches(call, m, rule));
    for (size_t row = 0; row < m->size; row++) {
        interval *alpha = &m->alpha[row];
        if (is_too_long(alpha)) {
            return FAIL(call, KDELB_ERROR_LIMIT,
                        "the best node %zu for shape %g takes over %d bits: use KDELB_NODES_PAPER",
                        row, m->kernel.shape, MOST_NODE_BITS);
        }
        if (rule == NODES_REFLECTED_GRID || rule == NODES_REFLECTED_RATIONAL) {
            const double end = rule == NODES_REFLECTED_GRID ? 1 : m->traits.shared_end;
            interval_multiply_double(alpha, alpha, end);
            interval_negate(&m->offset[row], alpha);
            interval_add_double(&m->offset[row], &m->offset[row], end);
        }
        interval_divide_double(alpha, alpha, greater((double)m->size - 1, 1));
    }
    return survey_rows(call, m);
}

/* Reads one array of nodes, and lowers `least_bits` to its coarsest precision. */
static kdelb_status read_nodes(scope *call, const char *name, kdelb_array given, interval *nodes,
                               size_t *least_bits)
{
    const size_t mark = memory_mark(call);
    packed finite;
    TRY(pack(call, name, given, &finite));
    memory_release(call, mark);
    for (size_t row = 0; row < given.rows; row++) {
        REQUIRE(call, element_sign(given, row, 0) >= 0, "%s is negative at row %zu", name, row);
        element_enclose(given, row, 0, &nodes[row]);
        if (is_too_long(&nodes[row])) {
            return FAIL(call, KDELB_ERROR_LIMIT, "%s takes over %d bits as a ratio, at row %zu",
                        name, MOST_NODE_BITS, row);
        }
        const size_t bits = element_is_integer(given.type) ? EXACT : element_bits(given, row, 0);
        *least_bits = bits == EXACT ? *least_bits : size_min(*least_bits, bits);
    }
    return KDELB_OK;
}

kdelb_status nodes_from_arrays(scope *call, kdelb_counting *m, kdelb_array alpha,
                               kdelb_array offset)
{
    size_t least_bits = SIZE_MAX;
    TRY(make_exact_nodes(call, m));
    TRY(read_nodes(call, "options->alpha", alpha, m->alpha, &least_bits));
    if (offset.type != KDELB_NONE) {
        TRY(read_nodes(call, "options->offset", offset, m->offset, &least_bits));
    }
    interval *excess = NULL;
    TRY(intervals_new(call, 1, EXACT, &excess));
    for (size_t row = 0; row < m->size; row++) {
        interval_multiply_double(excess, &m->alpha[row], (double)m->size - 1);
        interval_add(excess, excess, &m->offset[row]);
        interval_add_double(excess, excess, -1);
        const bool is_rounding =
            least_bits != SIZE_MAX &&
            interval_exponent(excess) <= 2 - (long)size_max(least_bits, LEAST_NODE_BITS);
        REQUIRE(call, interval_at_most(excess, 0) || is_rounding,
                "node %zu is illegal: offset + alpha * %zu is above 1, by %g", row, m->size - 1,
                interval_to_double(excess));
    }
    memory_free(call, excess);
    return survey_rows(call, m);
}

/* Under a rule in the value, x_l = 1 - (1 - q) s_l with q = exp(-scale / D), where the shares s
 * rise from 0 to 1, and s_(D - l) = 1 - s_l. */
static kdelb_status enclose_shares(scope *call, const kdelb_counting *m, size_t bits,
                                   interval **out)
{
    const size_t last = m->size - 1;
    TRY(intervals_new(call, m->size, bits, out));
    interval *shares = *out;
    for (size_t row = 0; last > 0 && 2 * row <= last; row++) {
        TRY(scope_poll(call));
        interval *share = &shares[row];
        if (m->rule == NODES_EVEN_IN_VALUE || row == 0) {
            interval_set_integer(share, (int64_t)row);
            interval_divide_double(share, share, (double)last);
        } else {
            interval_set_pi(share);
            interval_multiply_double(share, share, (double)row / 2);
            interval_divide_double(share, share, (double)last);
            interval_sin(share, share);
            interval_square(share, share);
        }
        interval_negate(&shares[last - row], share);
        interval_add_double(&shares[last - row], &shares[last - row], 1);
    }
    return KDELB_OK;
}

/* Sets x under a rule in the value, as s_(D - l) + q s_l, and `spread` to 1 - q. */
static void enclose_rule_values(const kdelb_counting *m, const interval *shares, interval *x,
                                interval *spread)
{
    const size_t last = m->size - 1;
    interval *q = &x[last];
    interval_set_double(q, -m->kernel.scale);
    interval_divide_double(q, q, greater((double)last, 1));
    interval_expm1(spread, q);
    interval_negate(spread, spread);
    interval_exp(q, q);
    for (size_t row = 1; row < last; row++) {
        interval_multiply(&x[row], q, &shares[row]);
        interval_add(&x[row], &x[row], &shares[last - row]);
    }
    interval_set_integer(&x[0], 1);
}

kdelb_status nodes_enclose_values(scope *call, const kdelb_counting *m, size_t bits, interval **x,
                                  interval **gaps)
{
    TRY(intervals_new(call, 2 * m->size, bits, x));
    *gaps = *x + m->size;
    if (!m->alpha) {
        interval *shares = NULL;
        interval *spread = &(*gaps)[m->size - 1];
        TRY(enclose_shares(call, m, bits, &shares));
        enclose_rule_values(m, shares, *x, spread);
        for (size_t row = 0; row + 1 < m->size; row++) {
            interval_subtract(&(*gaps)[row], &shares[row + 1], &shares[row]);
            interval_multiply(&(*gaps)[row], &(*gaps)[row], spread);
        }
        return KDELB_OK;
    }
    interval *step = NULL;
    TRY(intervals_new(call, 1, EXACT, &step));
    for (size_t rank = 0; rank < m->size; rank++) {
        TRY(scope_poll(call));
        const interval *alpha = &m->alpha[m->order[rank]];
        interval *value = &(*x)[rank];
        interval_set(value, alpha);
        interval_multiply_double(value, value, -m->kernel.scale);
        interval_exp(value, value);
        if (rank + 1 < m->size) {
            interval *gap = &(*gaps)[rank];
            interval_subtract(step, alpha, &m->alpha[m->order[rank + 1]]);
            interval_set(gap, step);
            interval_multiply_double(gap, gap, m->kernel.scale);
            interval_expm1(gap, gap);
            interval_multiply(gap, gap, value);
            interval_negate(gap, gap);
        }
    }
    return KDELB_OK;
}

kdelb_status counting_enclose_nodes(scope *call, const kdelb_counting *m, size_t bits,
                                    counting_nodes *out)
{
    if (m->alpha) {
        *out = (counting_nodes){m->alpha, m->offset};
        return KDELB_OK;
    }
    interval *shares = NULL;
    TRY(intervals_new(call, 2 * m->size + 1, bits, &out->alpha));
    TRY(enclose_shares(call, m, bits, &shares));
    out->offset = out->alpha + m->size;
    interval *spread = out->offset + m->size;
    enclose_rule_values(m, shares, out->alpha, spread);
    /* scale alpha = -ln x = ln(1 + (1 - x) / x). */
    for (size_t row = 1; row + 1 < m->size; row++) {
        TRY(scope_poll(call));
        interval *alpha = &out->alpha[row];
        interval_divide(alpha, &shares[row], alpha);
        interval_multiply(alpha, alpha, spread);
        interval_log1p(alpha, alpha);
        interval_divide_double(alpha, alpha, m->kernel.scale);
    }
    interval_set_integer(&out->alpha[m->size - 1], 1);
    interval_divide_double(&out->alpha[m->size - 1], &out->alpha[m->size - 1], (double)m->size - 1);
    interval_set_integer(&out->alpha[0], 0);
    return KDELB_OK;
}
