#include "lib/array/wire.h"

#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/array/owned.h"
#include "lib/call/memory.h"

typedef struct heading {
    size_t type, rows, cols, bits;
} heading;

/* A multiprecision element is one of these, and then its limbs. For MPFR the first two fields are
 * the kind and the exponent; for MPQ, the sign and the numerator's share of the limbs. */
typedef struct record {
    long kind, detail;
    size_t limbs;
    mp_limb_t digits[];
} record;

static size_t limbs_of(kdelb_type type, const void *element)
{
    if (type == KDELB_MPFR) {
        return mpfr_custom_get_size(mpfr_get_prec(element)) / sizeof(mp_limb_t);
    }
    return mpz_size(mpq_numref((mpq_srcptr)element)) + mpz_size(mpq_denref((mpq_srcptr)element));
}

static size_t bytes_of(kdelb_type type, const void *element)
{
    return sizeof(record) + limbs_of(type, element) * sizeof(mp_limb_t);
}

static void write_record(kdelb_type type, const void *element, record *to)
{
    memset(to, 0, bytes_of(type, element));
    to->limbs = limbs_of(type, element);
    if (type == KDELB_MPQ) {
        mpz_srcptr top = mpq_numref((mpq_srcptr)element);
        mpz_srcptr bottom = mpq_denref((mpq_srcptr)element);
        to->kind = mpz_sgn(top);
        to->detail = (long)mpz_size(top);
        memcpy(to->digits, mpz_limbs_read(top), mpz_size(top) * sizeof(mp_limb_t));
        memcpy(to->digits + to->detail, mpz_limbs_read(bottom),
               mpz_size(bottom) * sizeof(mp_limb_t));
        return;
    }
    to->kind = mpfr_custom_get_kind(element);
    if (mpfr_regular_p(element)) {
        to->detail = mpfr_get_exp(element);
        memcpy(to->digits, mpfr_custom_get_significand(element), to->limbs * sizeof(mp_limb_t));
    }
}

static void read_record(kdelb_type type, record *from, void *element)
{
    if (type == KDELB_MPQ) {
        mpz_t part;
        mpq_set_num(element, mpz_roinit_n(part, from->digits, from->kind * from->detail));
        mpq_set_den(element, mpz_roinit_n(part, from->digits + from->detail,
                                          (mp_size_t)from->limbs - from->detail));
        return;
    }
    mpfr_t value;
    (mpfr_custom_init_set)(value, (int)from->kind, from->detail,
                           (mpfr_prec_t)from->limbs * GMP_NUMB_BITS, from->digits);
    mpfr_set((mpfr_ptr)element, value, MPFR_RNDN);
}

kdelb_status wire_write(scope *call, kdelb_array array, row_list rows, wire *out)
{
    const size_t cols = array_is_empty(array) ? 0 : array.cols;
    const size_t count = rows.count * cols;
    const size_t size = element_size(array.type);
    const bool has_records = element_is_multiprecision(array.type);
    size_t bytes = sizeof(heading) + (has_records ? 0 : count * size);
    for (size_t at = 0; has_records && at < count; at++) {
        bytes += bytes_of(array.type, element_at(array, row_at(rows, at / cols), at % cols));
    }
    char *to = NULL;
    ALLOCATE(call, to, bytes);
    *out = (wire){to, bytes};
    *(heading *)to = (heading){(size_t)array.type, rows.count, cols, kdelb_array_bits(array)};
    to += sizeof(heading);
    if (count > 0 && !has_records && !rows.index && array_is_row_major(array)) {
        memcpy(to, element_at(array, rows.first, 0), count * size);
        return KDELB_OK;
    }
    for (size_t at = 0; at < count; at++) {
        const void *element = element_at(array, row_at(rows, at / cols), at % cols);
        if (has_records) {
            write_record(array.type, element, (record *)to);
        } else {
            memcpy(to, element, size);
        }
        to += has_records ? bytes_of(array.type, element) : size;
    }
    return KDELB_OK;
}

kdelb_status wire_read(scope *call, wire from, kdelb_array *out)
{
    heading *head = from.data;
    const kdelb_type type = (kdelb_type)head->type;
    if (!element_is_multiprecision(type)) {
        *out = kdelb_view(type, head + 1, head->rows, head->cols);
        return KDELB_OK;
    }
    TRY(array_allocate(call, type, head->rows, head->cols, head->bits, out));
    record *next = (record *)(head + 1);
    for (size_t at = 0; at < head->rows * head->cols; at++) {
        read_record(type, next, element_at(*out, at / head->cols, at % head->cols));
        next = (record *)(next->digits + next->limbs);
    }
    return KDELB_OK;
}
