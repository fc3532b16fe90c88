/* What an encoder answers: codes, membership of its set, and instances. */
#include "lib/array/check.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "src/orthogonal/encoder.h"

typedef struct encoding {
    const kdelb_ov *ov;
    const char *name;
    kdelb_array vectors;
    size_t row;
    interval *numbers; /* a bit, then a number for each level */
} encoding;

/* Sets numbers[depth] to the code that the first `depth` levels give these bits of the row. */
static kdelb_status encode_bits(scope *call, const encoding *work, size_t depth, span bits)
{
    mpz_ptr code = integer_of(&work->numbers[depth]);
    if (depth == 0) {
        TRY(integer_read(call, work->name, work->vectors, work->row, bits.first, work->numbers));
        REQUIRE(call, mpz_sgn(code) == 0 || mpz_cmp_ui(code, 1) == 0,
                "%s is neither 0 nor 1 at row %zu, column %zu", work->name, work->row, bits.first);
        return KDELB_OK;
    }
    const ov_level *level = &work->ov->levels[depth - 1];
    mpz_set_ui(code, 0);
    for (size_t k = 0; k * level->bits_each < bits.count; k++) {
        const span part = piece_at(bits.count, level->bits_each, k);
        TRY(encode_bits(call, work, depth - 1, (span){bits.first + part.first, part.count}));
        mpz_addmul(code, integer_of(&work->numbers[depth - 1]), integer_of(&level->basis[k]));
    }
    mpz_mod(code, code, integer_of(level->modulus));
    return KDELB_OK;
}

static kdelb_status encode_exactly(scope *call, encoding work, span rows, const char *name,
                                   kdelb_array out)
{
    const kdelb_ov *ov = work.ov;
    for (work.row = rows.first; work.row < rows.first + rows.count; work.row++) {
        for (size_t col = 0; col < ov->length; col++) {
            const size_t first = size_min(col * ov->block, ov->bits);
            TRY(encode_bits(call, &work, ov->level_count,
                            (span){first, size_min(ov->block, ov->bits - first)}));
            TRY(integer_write(call, name, out, work.row, col, &work.numbers[ov->level_count]));
        }
    }
    return KDELB_OK;
}

/* With one level and a short modulus, a code is a sum of doubles that is reduced as it goes. */
static bool encode_quickly(const encoding *work, span rows, kdelb_array out)
{
    const kdelb_ov *ov = work->ov;
    const double modulus = mpz_get_d(integer_of(ov->levels->modulus));
    double bits[OV_QUICK_VALUES];
    double codes[OV_QUICK_VALUES];
    if (ov->level_count > 1 || modulus > 0x1p52 ||
        !ov_read_quickly(work->vectors, rows, 0, 1, bits)) {
        return false;
    }
    memset(codes, 0, rows.count * ov->length * sizeof *codes);
    for (size_t bit = 0; bit < ov->bits; bit++) {
        const double basis = mpz_get_d(integer_of(&ov->levels->basis[bit % ov->block]));
        double *column = codes + bit / ov->block;
        for (size_t row = 0; row < rows.count; row++) {
            const double sum = column[row * ov->length] + bits[row * ov->bits + bit] * basis;
            column[row * ov->length] = sum - (sum >= modulus ? modulus : 0);
        }
    }
    return ov_write_quickly(codes, out, rows, ov->length);
}

/* `last`, unless it is null, ends each row of the output. */
static kdelb_status encode_rows(scope *call, encoding work, const interval *last, const char *name,
                                kdelb_array out)
{
    const size_t step = size_max(OV_QUICK_VALUES / work.ov->bits, 1);
    TRY(intervals_new(call, work.ov->level_count + 1, EXACT, &work.numbers));
    for (size_t piece = 0; piece < pieces_of(out.rows, step); piece++) {
        const span rows = piece_at(out.rows, step, piece);
        TRY(encode_quickly(&work, rows, out) ? KDELB_OK
                                             : encode_exactly(call, work, rows, name, out));
        for (size_t row = rows.first; last && row < rows.first + rows.count; row++) {
            TRY(integer_write(call, name, out, row, work.ov->length, last));
        }
        TRY(scope_poll(call));
    }
    return KDELB_OK;
}

static kdelb_status encode(scope *call, const kdelb_ov *ov, kdelb_array vectors, kdelb_array out)
{
    REQUIRE(call, ov, "ov is null");
    TRY(array_check_shape(call, "vectors", &vectors, vectors.rows, ov->bits));
    TRY(ov_check_output(call, "out", &out, vectors.rows, ov->length, vectors, kdelb_none()));
    return encode_rows(call, (encoding){.ov = ov, .name = "vectors", .vectors = vectors}, NULL,
                       "out", out);
}

/* Whether numbers[depth] is in the set of the first `depth` levels. Overwrites those before it. */
static bool is_accepted(const kdelb_ov *ov, size_t depth, interval *numbers)
{
    mpz_srcptr value = integer_of(&numbers[depth]);
    if (depth == 0 || mpz_sgn(value) <= 0) {
        return mpz_sgn(value) == 0;
    }
    const ov_level *level = &ov->levels[depth - 1];
    bool is_member = mpz_cmp(value, integer_of(level->greatest_product)) <= 0;
    for (size_t k = 0; k < level->group && is_member; k++) {
        mpz_mod(integer_of(&numbers[depth - 1]), value, integer_of(&level->primes[k]));
        is_member = is_accepted(ov, depth - 1, numbers);
    }
    return is_member;
}

static kdelb_status accept_products(scope *call, const kdelb_ov *ov, kdelb_array products,
                                    kdelb_array out)
{
    REQUIRE(call, ov, "ov is null");
    TRY(array_check(call, "products", products));
    TRY(ov_check_output(call, "out", &out, products.rows, products.cols, products, kdelb_none()));
    interval *numbers = NULL;
    TRY(intervals_new(call, ov->level_count + 1, EXACT, &numbers));
    for (size_t at = 0; at < products.rows * products.cols; at++) {
        const size_t row = at / products.cols;
        const size_t col = at % products.cols;
        TRY(integer_read(call, "products", products, row, col, &numbers[ov->level_count]));
        interval_set_integer(numbers, is_accepted(ov, ov->level_count, numbers));
        TRY(integer_write(call, "out", out, row, col, numbers));
        TRY(scope_poll(call));
    }
    return KDELB_OK;
}

static kdelb_status write_number(scope *call, const interval *number, kdelb_array out)
{
    TRY(array_check_shape(call, "out", &out, 1, 1));
    return integer_write(call, "out", out, 0, 0, number);
}

static kdelb_status write_modulus(scope *call, const kdelb_ov *ov, kdelb_array out)
{
    REQUIRE(call, ov, "ov is null");
    return write_number(call, ov_last_level(ov)->modulus, out);
}

static kdelb_status count_instances(scope *call, const kdelb_ov *ov, interval **count)
{
    REQUIRE(call, ov, "ov is null");
    if (ov->level_count > 1) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "an encoder of %zu levels has too many instances to list: use kdelb_ov_accepts",
                    ov->level_count);
    }
    TRY(intervals_new(call, 1, EXACT, count));
    mpz_ptr total = integer_of(*count);
    mpz_fdiv_q(total, integer_of(ov->levels->greatest_product), integer_of(ov->levels->modulus));
    mpz_add_ui(total, total, 1);
    return KDELB_OK;
}

static kdelb_status write_count(scope *call, const kdelb_ov *ov, kdelb_array out)
{
    interval *count = NULL;
    TRY(count_instances(call, ov, &count));
    return write_number(call, count, out);
}

static kdelb_status write_instance(scope *call, const kdelb_ov *ov, uint64_t index, kdelb_array x,
                                   kdelb_array y, kdelb_array left, kdelb_array right)
{
    interval *number = NULL;
    TRY(count_instances(call, ov, &number));
    REQUIRE(call, mpz_cmp_ui(integer_of(number), index) > 0,
            "index is %zu, but there are %lu instances", (size_t)index,
            mpz_get_ui(integer_of(number)));
    TRY(array_check_shape(call, "x", &x, x.rows, ov->bits));
    TRY(array_check_shape(call, "y", &y, y.rows, ov->bits));
    TRY(ov_check_output(call, "left", &left, x.rows, ov->length + 1, x, y));
    TRY(ov_check_output(call, "right", &right, y.rows, ov->length + 1, x, y));
    TRY(array_check_apart(call, "right", right, "left", left));
    mpz_set_ui(integer_of(number), index);
    interval_negate(number, number);
    TRY(encode_rows(call, (encoding){.ov = ov, .name = "x", .vectors = x}, ov->levels->modulus,
                    "left", left));
    return encode_rows(call, (encoding){.ov = ov, .name = "y", .vectors = y}, number, "right",
                       right);
}

static void begin(scope *call, const kdelb_ov *ov)
{
    scope_begin(call, ov ? &ov->settings : NULL);
}

kdelb_status kdelb_ov_modulus(const kdelb_ov *ov, kdelb_array out)
{
    scope call;
    begin(&call, ov);
    return scope_end(&call, write_modulus(&call, ov, out));
}

kdelb_status kdelb_ov_encode(const kdelb_ov *ov, kdelb_array vectors, kdelb_array out)
{
    scope call;
    begin(&call, ov);
    return scope_end(&call, encode(&call, ov, vectors, out));
}

kdelb_status kdelb_ov_accepts(const kdelb_ov *ov, kdelb_array products, kdelb_array out)
{
    scope call;
    begin(&call, ov);
    return scope_end(&call, accept_products(&call, ov, products, out));
}

kdelb_status kdelb_ov_instance_count(const kdelb_ov *ov, kdelb_array out)
{
    scope call;
    begin(&call, ov);
    return scope_end(&call, write_count(&call, ov, out));
}

kdelb_status kdelb_ov_instance(const kdelb_ov *ov, uint64_t index, kdelb_array x, kdelb_array y,
                               kdelb_array left, kdelb_array right)
{
    scope call;
    begin(&call, ov);
    return scope_end(&call, write_instance(&call, ov, index, x, y, left, right));
}
