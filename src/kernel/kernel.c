#include "src/kernel/family.h"

#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/vector/exp_polynomial.h"
#include "src/kernel/families/families.h"

static const family_row CUSTOM_FAMILY = {
    .id = KDELB_KERNEL_CUSTOM, .name = "custom", .profile = PROFILE_ARGUMENT, .cost = 300};

static const family_row *const FAMILIES[] = {
    [KDELB_KERNEL_GAUSSIAN] = &GAUSSIAN_FAMILY,
    [KDELB_KERNEL_RATIONAL_QUADRATIC] = &RATIONAL_QUADRATIC_FAMILY,
    [KDELB_KERNEL_STUDENT] = &STUDENT_FAMILY,
    [KDELB_KERNEL_MATERN] = &MATERN_FAMILY,
    [KDELB_KERNEL_POLYWEIGHT] = &POLYWEIGHT_FAMILY,
    [KDELB_KERNEL_LAPLACIAN] = &LAPLACIAN_FAMILY,
    [KDELB_KERNEL_EXP_DOT] = &EXP_DOT_FAMILY,
    [KDELB_KERNEL_CUSTOM] = &CUSTOM_FAMILY,
};

typedef struct kernel_handle {
    kdelb_kernel kernel;
    arena memory;
} kernel_handle;

kdelb_kernel kernel_rescaled(const kdelb_kernel *kernel, double scale)
{
    kdelb_kernel rescaled = *kernel;
    rescaled.scale = scale;
    rescaled.stretch = kernel->family->geometry == GEOMETRY_MANHATTAN ? scale : sqrt(scale);
    return rescaled;
}

kdelb_kernel kernel_of(const family_row *row, double scale, double shape)
{
    kdelb_kernel kernel = {.family = row, .shape = shape};
    kernel.cost = row->cost + (row->takes_power ? power_cost(shape) : 0);
    if (row->sensitivity) {
        kernel.sensitivity = row->sensitivity(shape + row->shape_offset);
    }
    return kernel_rescaled(&kernel, scale);
}

kdelb_status kernel_make(scope *call, kdelb_family id, double scale, double shape,
                         kdelb_kernel *out)
{
    REQUIRE(call, id >= KDELB_KERNEL_GAUSSIAN && id <= KDELB_KERNEL_CUSTOM,
            "family %d is not a kernel family", (int)id);
    REQUIRE(call, isfinite(scale) && scale > 0, "scale is %g, but it must be finite and positive",
            scale);
    const family_row *row = FAMILIES[id];
    const char *legal_shapes = row->check_shape ? row->check_shape(shape) : NULL;
    REQUIRE(call, !legal_shapes, "shape is %g, but the %s kernel needs %s", shape, row->name,
            legal_shapes);
    *out = kernel_of(row, scale, row->check_shape ? shape : 0);
    return KDELB_OK;
}

static kdelb_status kernel_new(scope *call, kdelb_family id, double scale, double shape,
                               kdelb_profile_fn profile, void *user, kdelb_kernel **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    REQUIRE(call, id != KDELB_KERNEL_CUSTOM || profile,
            "a custom kernel needs a profile, given to kdelb_kernel_custom");
    kernel_handle *handle = NULL;
    ALLOCATE(call, handle, 1);
    TRY(kernel_make(call, id, scale, shape, &handle->kernel));
    handle->kernel.custom = profile;
    handle->kernel.custom_user = user;
    handle->memory = memory_detach(call);
    *out = &handle->kernel;
    return KDELB_OK;
}

kdelb_status kdelb_kernel_new(kdelb_family family, double scale, double shape, kdelb_kernel **out)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, kernel_new(&call, family, scale, shape, NULL, NULL, out));
}

kdelb_status kdelb_kernel_custom(kdelb_profile_fn profile, void *user, double scale,
                                 kdelb_kernel **out)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, kernel_new(&call, KDELB_KERNEL_CUSTOM, scale, 0, profile, user, out));
}

void kdelb_kernel_free(kdelb_kernel *kernel)
{
    if (kernel) {
        arena_free(((kernel_handle *)kernel)->memory);
    }
}

kdelb_status kdelb_kernel_parameters(const kdelb_kernel *kernel, kdelb_family *family,
                                     double *scale, double *shape)
{
    if (!kernel) {
        scope call;
        scope_begin(&call, NULL);
        return scope_end(&call, FAIL(&call, KDELB_ERROR_ARGUMENT, "kernel is null"));
    }
    if (family) {
        *family = kernel->family->id;
    }
    if (scale) {
        *scale = kernel->scale;
    }
    if (shape) {
        *shape = kernel->shape;
    }
    return KDELB_OK;
}

static bool is_in_unit_range(kdelb_array values, size_t row)
{
    if (values.type == KDELB_F64) {
        const double value = ((const double *)values.data)[row];
        return value >= 0 && value <= 1;
    }
    mpfr_srcptr value = element_at(values, row, 0);
    return mpfr_number_p(value) && mpfr_sgn(value) >= 0 && mpfr_cmp_ui(value, 1) <= 0;
}

kdelb_status kernel_call_profile(scope *call, const kdelb_kernel *kernel, kdelb_array u,
                                 kdelb_array values)
{
    const int code = kernel->custom(kernel->custom_user, &u, &values);
    if (code != 0) {
        return FAIL(call, KDELB_ERROR_CALLBACK, "the kernel's profile returned %d", code);
    }
    for (size_t row = 0; row < values.rows; row++) {
        if (!is_in_unit_range(values, row)) {
            MPFR_DECL_INIT(argument, 64);
            element_read(u, row, 0, argument);
            return FAIL(call, KDELB_ERROR_CALLBACK,
                        "the kernel's profile gave a value outside [0, 1] at u = %g",
                        mpfr_get_d(argument, MPFR_RNDN));
        }
    }
    return KDELB_OK;
}
