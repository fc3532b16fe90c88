#include "lib/array/owned.h"

#include "lib/array/check.h"
#include "lib/array/convert.h"
#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"

/* kdelb_array_new keeps the array's arena this far before its first element. */
enum {
    HEADER_BYTES = 64
};

kdelb_array kdelb_view(kdelb_type type, const void *data, size_t rows, size_t cols)
{
    return (kdelb_array){(void *)data, rows, cols, (ptrdiff_t)cols, 1, type, 0};
}

kdelb_array kdelb_f64(const double *data, size_t rows, size_t cols)
{
    return kdelb_view(KDELB_F64, data, rows, cols);
}

kdelb_array kdelb_none(void)
{
    return kdelb_view(KDELB_NONE, NULL, 0, 0);
}

static void clear_ratios(void *pointer, size_t bytes)
{
    mpq_ptr ratios = (mpq_ptr)((char *)pointer + HEADER_BYTES);
    for (size_t i = 0; i < (bytes - HEADER_BYTES) / sizeof *ratios; i++) {
        mpq_clear(&ratios[i]);
    }
}

/* Leaves the elements of hardware types unset. */
static kdelb_status reserve(scope *call, kdelb_type type, size_t rows, size_t cols, size_t bits,
                            kdelb_array *out)
{
    const size_t count = size_product(rows, cols);
    const size_t bytes = size_product(count, element_size(type));
    char *block = NULL;
    ALLOCATE(call, block, size_min(bytes, SIZE_MAX - HEADER_BYTES) + HEADER_BYTES);
    void *data = block + HEADER_BYTES;
    if (type == KDELB_MPQ) {
        for (size_t i = 0; i < count; i++) {
            mpq_init((mpq_ptr)data + i);
        }
        memory_on_release(block, clear_ratios);
    } else if (type == KDELB_MPFR) {
        const mpfr_prec_t precision = (mpfr_prec_t)size_max(bits, 1);
        const size_t limbs_each = mpfr_custom_get_size(precision) / sizeof(mp_limb_t);
        mp_limb_t *limbs = NULL;
        ALLOCATE(call, limbs, size_product(count, limbs_each));
        for (size_t i = 0; i < count; i++) {
            (mpfr_custom_init_set)((mpfr_ptr)data + i, MPFR_ZERO_KIND, 0, precision,
                                   limbs + i * limbs_each);
        }
    }
    *out = kdelb_view(type, data, rows, cols);
    return KDELB_OK;
}

kdelb_status array_allocate(scope *call, kdelb_type type, size_t rows, size_t cols, size_t bits,
                            kdelb_array *out)
{
    TRY(reserve(call, type, rows, cols, bits, out));
    if (!element_is_multiprecision(type)) {
        memset(out->data, 0, rows * cols * element_size(type));
    }
    return KDELB_OK;
}

kdelb_status array_clone(scope *call, kdelb_array from, kdelb_array *out)
{
    if (array_is_empty(from)) {
        *out = kdelb_view(from.type, NULL, from.rows, from.cols);
        return KDELB_OK;
    }
    TRY(reserve(call, from.type, from.rows, from.cols, kdelb_array_bits(from), out));
    if (!element_is_multiprecision(from.type)) {
        return array_convert(call, from, "a copy", *out);
    }
    /* Unlike a conversion, this must ignore the caller's exponent range. */
    for (size_t at = 0; at < from.rows * from.cols; at++) {
        const void *element = element_at(from, at / from.cols, at % from.cols);
        if (from.type == KDELB_MPFR) {
            mpfr_set((mpfr_ptr)out->data + at, (mpfr_srcptr)element, MPFR_RNDN);
        } else {
            mpq_set((mpq_ptr)out->data + at, element);
        }
    }
    return KDELB_OK;
}

static kdelb_status array_new(scope *call, kdelb_type type, size_t rows, size_t cols, size_t bits,
                              kdelb_array *out)
{
    REQUIRE(call, out, "out is null");
    *out = kdelb_none();
    REQUIRE(call, element_size(type) > 0, "type %d is not a type of element", (int)type);
    REQUIRE(call, type != KDELB_MPFR || bits > 0, "bits is 0, but MPFR needs a precision");
    if (type == KDELB_MPFR && bits > MOST_BITS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "bits is %zu, past the limit of %d", bits, MOST_BITS);
    }
    TRY(array_allocate(call, type, rows, cols, bits, out));
    *(arena *)((char *)out->data - HEADER_BYTES) = memory_detach(call);
    out->owned = 1;
    return KDELB_OK;
}

kdelb_status kdelb_array_new(kdelb_type type, size_t rows, size_t cols, size_t bits,
                             kdelb_array *out)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, array_new(&call, type, rows, cols, bits, out));
}

void kdelb_array_free(kdelb_array array)
{
    if (array.owned && array.data) {
        arena_free(*(arena *)((char *)array.data - HEADER_BYTES));
    }
}

size_t kdelb_array_bits(kdelb_array array)
{
    scope quiet = {0};
    if (array_check(&quiet, "array", array) != KDELB_OK) {
        return 0;
    }
    if (array.type != KDELB_MPFR) {
        return element_bits(array, 0, 0);
    }
    size_t bits = 0;
    for (size_t row = 0; array.cols > 0 && row < array.rows; row++) {
        for (size_t col = 0; col < array.cols; col++) {
            bits = size_max(bits, element_bits(array, row, col));
        }
    }
    return bits;
}
