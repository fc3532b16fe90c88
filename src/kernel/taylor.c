#include "src/kernel/taylor.h"
#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/exact/certify.h"

kdelb_status kernel_series(scope *call, const kdelb_kernel *kernel, const interval *u, size_t count,
                           interval **out)
{
    interval *scratch = NULL;
    TRY(intervals_new(call, count, interval_bits(u), out));
    TRY(intervals_new(call, FAMILY_SCRATCH + 1, interval_bits(u), &scratch));
    interval *exponent = &scratch[FAMILY_SCRATCH];
    kernel->family->enclose(kernel, u, exponent, *out, scratch);
    interval_exp(exponent, exponent);
    interval_multiply(*out, *out, exponent);
    return count > 1 ? kernel->family->series(call, kernel, u, count, *out, scratch) : KDELB_OK;
}

typedef struct expansion {
    const kdelb_kernel *kernel;
    double centre;
    kdelb_array out;
} expansion;

static kdelb_status attempt_expansion(scope *call, const void *problem, size_t bits, bool *met)
{
    const expansion *task = problem;
    interval *u = NULL;
    TRY(intervals_new(call, 2, bits, &u));
    interval *scale_power = u + 1;
    interval_set_double(u, task->centre);
    interval_multiply_double(u, u, task->kernel->scale);
    interval *coefficients = NULL;
    TRY(kernel_series(call, task->kernel, u, task->out.rows, &coefficients));

    interval_set_integer(scale_power, 1);
    for (size_t j = 0; j < task->out.rows; j++) {
        interval *value = &coefficients[j];
        interval_multiply(value, value, scale_power);
        interval_multiply_double(scale_power, scale_power, task->kernel->scale);
        const bool is_nonzero = interval_above(value, 0) || !interval_at_least(value, 0);
        *met = interval_within_ulp(value, element_bits(task->out, j, 0));
        if ((*met ? is_nonzero : j == 0) && element_would_underflow(call, task->out.type, value)) {
            return FAIL(call, KDELB_ERROR_RANGE,
                        "coefficient %zu is below the normal range of %s: use MPFR", j,
                        element_type_name(task->out.type));
        }
        if (!*met) {
            return KDELB_OK;
        }
        TRY(element_write_interval(call, "out", task->out, j, 0, value));
    }
    return KDELB_OK;
}

static kdelb_status kernel_taylor(scope *call, const kdelb_kernel *kernel, double centre,
                                  kdelb_array out)
{
    REQUIRE(call, kernel, "kernel is null");
    const family_row *row = kernel->family;
    if (!row->series) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED, "a %s kernel has no Taylor series", row->name);
    }
    TRY(array_check_output(call, "out", &out, out.rows == 1 ? out.cols : out.rows, 1));
    if (out.rows > MOST_TAYLOR_COEFFICIENTS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "out has %zu coefficients, past the limit of %d",
                    out.rows, MOST_TAYLOR_COEFFICIENTS);
    }
    REQUIRE(call, isfinite(centre) && (centre >= 0 || row->geometry == GEOMETRY_DOT),
            "centre is %g, outside the profile's domain", centre);
    /* A product that underflows is still not zero. */
    twofold u = exact_product(kernel->scale, centre);
    u.high = centre > 0 ? greater(u.high, 0x1p-1000) : u.high;
    REQUIRE(call, out.rows <= 1 || row->is_analytic_at(kernel->shape, u),
            "the %s kernel of shape %g has no Taylor series at centre %g", row->name, kernel->shape,
            centre);
    if (out.rows == 0) {
        return KDELB_OK;
    }
    TRY(scope_poll(call));
    return certify(call, kdelb_array_bits(out), attempt_expansion,
                   &(expansion){kernel, centre, out});
}

kdelb_status kdelb_kernel_taylor(const kdelb_context *context, const kdelb_kernel *kernel,
                                 double centre, kdelb_array out)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, kernel_taylor(&call, kernel, centre, out));
}
