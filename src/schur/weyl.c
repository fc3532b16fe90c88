#include "src/schur/weyl.h"

#include <inttypes.h>
#include <math.h>

#include "lib/array/check.h"
#include "lib/call/parallel.h"
#include "lib/exact/eliminate.h"
#include "src/schur/result.h"

enum {
    MOST_FACTORS = 1 << 24,
    /* Products grow a word at a time up to this length, as schoolbook multiplication would. */
    LEAF_LIMBS = 16,
    /* Lengths at least halve along the stack. */
    STACK_DEPTH = 40
};

/* Row i against a block of n rows that are all d shorter gives n factors, of which all but d
 * cancel if d is the less. So there are no more factors than cells, nor than pairs of rows. */
bool schur_next_factors(weyl_factors *list, factor_run *out)
{
    const shape form = list->form;
    for (; list->row < form.length; list->row++, list->other = 0) {
        const int64_t part = shape_part(form, list->row);
        const size_t first = list->other ? list->other : shape_height(form, part - 1);
        if (first < list->variables) {
            const int64_t shorter = shape_part(form, first);
            list->other = shorter == 0                            ? list->variables
                          : shape_part(form, first + 1) < shorter ? first + 1
                                                                  : shape_height(form, shorter - 1);
            const size_t rows = list->other - first;
            const size_t gap = (size_t)(part - shorter);
            const size_t bottom = first - list->row;
            *out = (factor_run){bottom + size_max(gap, rows), bottom, size_min(gap, rows)};
            return true;
        }
    }
    return false;
}

/* Stops counting past the limit. */
static size_t factor_count(shape form, size_t variables)
{
    weyl_factors list = {.form = form, .variables = variables};
    size_t count = 0;
    for (factor_run run; count <= MOST_FACTORS && schur_next_factors(&list, &run);) {
        count += run.count;
    }
    return count;
}

kdelb_status schur_check_factors(scope *call, shape form, size_t variables, size_t *count)
{
    if (variables > (size_t)MOST_SCHUR_COUNT) {
        return FAIL(call, KDELB_ERROR_LIMIT, "variables is %zu, past the limit of 2^62", variables);
    }
    *count = form.length > variables ? 0 : factor_count(form, variables);
    if (*count > MOST_FACTORS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "a shape of %" PRId64 " cells in %zu variables has a product formula of %zu "
                    "factors or more, past the limit of %d",
                    form.cells, variables, *count, MOST_FACTORS);
    }
    return KDELB_OK;
}

double schur_log2_dimension(shape form, size_t variables)
{
    if (factor_count(form, variables) > MOST_FACTORS) {
        return INFINITY;
    }
    weyl_factors list = {.form = form, .variables = variables};
    double bits = 0;
    double product = 1;
    for (factor_run run; schur_next_factors(&list, &run);) {
        for (uint64_t t = 0; t < run.count; t++) {
            product *= (double)(run.top + t) / (double)(run.bottom + t);
            if (product > 0x1p900) {
                product *= 0x1p-900;
                bits += 900;
            }
        }
    }
    return bits + log2(product);
}

kdelb_status schur_ratio_new(scope *call, product_ratio *out)
{
    mpz_ptr stacks = NULL;
    TRY(integers_new(call, 2 * STACK_DEPTH, &stacks));
    *out = (product_ratio){{stacks, 0, 1}, {stacks + STACK_DEPTH, 0, 1}};
    return KDELB_OK;
}

void schur_include(product_tree *product, mpz_srcptr factor)
{
    mpz_ptr stack = product->stack;
    size_t depth = product->depth;
    if (depth > 0 && mpz_size(&stack[depth - 1]) < LEAF_LIMBS) {
        mpz_mul(&stack[depth - 1], &stack[depth - 1], factor);
    } else {
        mpz_set(&stack[depth++], factor);
    }
    for (; depth > 1 && 2 * mpz_size(&stack[depth - 1]) > mpz_size(&stack[depth - 2]); depth--) {
        mpz_mul(&stack[depth - 2], &stack[depth - 2], &stack[depth - 1]);
    }
    product->depth = depth;
}

static void flush_word(product_tree *product)
{
    const mp_limb_t limb = product->word;
    mpz_t factor;
    schur_include(product, mpz_roinit_n(factor, &limb, 1));
    product->word = 1;
}

/* Includes first, first + stride, ... below first + count. */
static kdelb_status include_range(scope *call, product_tree *product, uint64_t first,
                                  uint64_t count, uint64_t stride)
{
    for (uint64_t t = 0; t < count; t += stride) {
        uint64_t word = 0;
        if (__builtin_mul_overflow(product->word, first + t, &word)) {
            TRY(scope_poll(call));
            flush_word(product);
            word = first + t;
        }
        product->word = word;
    }
    return KDELB_OK;
}

static mpz_srcptr finish_product(product_tree *product)
{
    flush_word(product);
    while (--product->depth > 0) {
        mpz_ptr longer = &product->stack[product->depth - 1];
        mpz_mul(longer, longer, longer + 1);
    }
    return product->stack;
}

void schur_divide_out(product_ratio *ratio, mpz_ptr out)
{
    mpz_divexact(out, finish_product(&ratio->top), finish_product(&ratio->bottom));
}

/* As q tends to -1, 1 - q^a tends to 2 for odd a, and vanishes in proportion to a for even a. So
 * the value is the ratio of the even factors, or zero if the top has more of them. */
kdelb_status schur_at_unit(scope *call, shape form, size_t variables, bool is_minus, mpz_ptr out)
{
    /* The dimension is below variables^cells. */
    const bool is_short = (double)form.cells * 64 <= MOST_BITS;
    const double bits = is_short ? 0 : schur_log2_dimension(form, variables);
    if (bits > MOST_BITS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "the dimension in %zu variables has %.3g bits, past the limit of %d", variables,
                    bits, MOST_BITS);
    }
    const size_t mark = memory_mark(call);
    product_ratio ratio;
    TRY(schur_ratio_new(call, &ratio));
    weyl_factors list = {.form = form, .variables = variables};
    const uint64_t stride = is_minus ? 2 : 1;
    int64_t excess = 0;
    for (factor_run run; schur_next_factors(&list, &run);) {
        const uint64_t top_skip = run.top % stride;
        const uint64_t bottom_skip = run.bottom % stride;
        TRY(include_range(call, &ratio.top, run.top + top_skip, run.count - top_skip, stride));
        TRY(include_range(call, &ratio.bottom, run.bottom + bottom_skip, run.count - bottom_skip,
                          stride));
        excess += run.count % 2 ? (int64_t)bottom_skip - (int64_t)top_skip : 0;
    }
    if (excess > 0) {
        mpz_set_ui(out, 0);
    } else {
        schur_divide_out(&ratio, out);
    }
    memory_release(call, mark);
    return KDELB_OK;
}

/* The limit of dimension cells! / variables^cells. Only the runs against the block of empty rows
 * grow with the variables, and those have one factor for each cell. */
kdelb_status schur_standard_count(scope *call, shape form, product_ratio *ratio, mpz_ptr out)
{
    weyl_factors list = {.form = form, .variables = (size_t)MOST_SCHUR_COUNT};
    TRY(include_range(call, &ratio->top, 1, (uint64_t)form.cells, 1));
    for (factor_run run; schur_next_factors(&list, &run);) {
        if (list.other < list.variables) {
            TRY(include_range(call, &ratio->top, run.top, run.count, 1));
        }
        TRY(include_range(call, &ratio->bottom, run.bottom, run.count, 1));
    }
    schur_divide_out(ratio, out);
    return KDELB_OK;
}

static kdelb_status dimension(scope *call, const kdelb_schur *schur, size_t variables,
                              kdelb_array out)
{
    REQUIRE(call, schur, "schur is null");
    TRY(array_check_shape(call, "out", &out, 1, 1));
    size_t factors = 0;
    TRY(schur_check_factors(call, schur->form, variables, &factors));
    TRY(scope_poll(call));
    mpz_ptr count = NULL;
    TRY(integers_new(call, 1, &count));
    if (schur->form.length <= variables) {
        TRY(schur_at_unit(call, schur->form, variables, false, count));
    }
    return schur_store_integer(call, (destination){.out = out}, count);
}

kdelb_status kdelb_schur_dimension(const kdelb_schur *schur, size_t variables, kdelb_array out)
{
    scope call;
    schur_begin(&call, schur);
    return scope_end(&call, dimension(&call, schur, variables, out));
}
