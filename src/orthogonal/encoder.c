/* Builds an encoder. */
#include "src/orthogonal/encoder.h"

#include "lib/array/check.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"

enum {
    MOST_PRIME_BITS = 512,
    MOST_MODULUS_BITS = 1 << 14
};

static kdelb_status choose_primes(scope *call, ov_level *level, size_t number, interval *above)
{
    const size_t prime_bits = mpz_sizeinbase(integer_of(above), 2);
    if (prime_bits > MOST_PRIME_BITS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "level %zu needs primes of %zu bits, past the limit of %d", number, prime_bits,
                    MOST_PRIME_BITS);
    }
    TRY(intervals_new(call, size_min(level->group, MOST_MODULUS_BITS), EXACT, &level->primes));
    mpz_ptr modulus = integer_of(level->modulus);
    mpz_set_ui(modulus, 1);
    for (size_t k = 0; k < level->group; k++) {
        mpz_nextprime(integer_of(&level->primes[k]), integer_of(above));
        above = &level->primes[k];
        mpz_mul(modulus, modulus, integer_of(above));
        if (mpz_sizeinbase(modulus, 2) > MOST_MODULUS_BITS) {
            return FAIL(call, KDELB_ERROR_LIMIT,
                        "level %zu has a group of %zu, but only %zu of its primes fit the limit of "
                        "%d bits",
                        number, level->group, k, MOST_MODULUS_BITS);
        }
        TRY(scope_poll(call));
    }
    return KDELB_OK;
}

static kdelb_status build_level(scope *call, kdelb_ov *ov, size_t number, interval *above)
{
    ov_level *level = &ov->levels[number];
    interval *inverse = NULL;
    TRY(intervals_new(call, 1, EXACT, &inverse));
    TRY(intervals_new(call, 1, EXACT, &level->modulus));
    TRY(intervals_new(call, 1, EXACT, &level->greatest_product));
    TRY(choose_primes(call, level, number, above));
    TRY(intervals_new(call, level->group, EXACT, &level->basis));
    for (size_t k = 0; k < level->group; k++) {
        mpz_ptr others = integer_of(&level->basis[k]);
        mpz_divexact(others, integer_of(level->modulus), integer_of(&level->primes[k]));
        /* GMP's primes are probable ones. The inverse proves all that matters: they are coprime. */
        if (!mpz_invert(integer_of(inverse), others, integer_of(&level->primes[k]))) {
            return FAIL(call, KDELB_ERROR_SINGULAR, "the moduli of level %zu share a factor",
                        number);
        }
        mpz_mul(others, others, integer_of(inverse));
    }
    mpz_ptr greatest = integer_of(level->greatest_product);
    mpz_sub_ui(greatest, integer_of(level->modulus), 1);
    mpz_mul(greatest, greatest, greatest);
    mpz_mul_ui(greatest, greatest, ov->length);
    return KDELB_OK;
}

static kdelb_status set_groups(scope *call, kdelb_ov *ov, const size_t *groups, size_t levels)
{
    REQUIRE(call, groups || levels == 0, "groups is null, but levels is %zu", levels);
    if (levels > MOST_LEVELS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "levels is %zu, past the limit of %d", levels,
                    MOST_LEVELS);
    }
    ov->level_count = size_max(levels, 1);
    size_t covered = 1;
    for (size_t number = 0; number < ov->level_count; number++) {
        const size_t group = levels > 0 ? groups[number] : ov->block;
        REQUIRE(call, group > 0, "groups[%zu] is zero", number);
        ov->levels[number] = (ov_level){.group = group, .bits_each = covered};
        covered = size_min(size_product(covered, group), ov->block);
    }
    REQUIRE(call, covered == ov->block, "the groups cover %zu bits, but a block has %zu", covered,
            ov->block);
    return KDELB_OK;
}

static kdelb_status build(scope *call, size_t bits, size_t length, const size_t *groups,
                          size_t levels, kdelb_ov **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    REQUIRE(call, length >= 1 && length <= bits,
            "length is %zu, but it must be from 1 to bits, %zu", length, bits);
    if (bits > MOST_DIMENSIONS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "bits is %zu, past the limit of %d", bits,
                    MOST_DIMENSIONS);
    }
    kdelb_ov *ov = NULL;
    ALLOCATE(call, ov, 1);
    *ov = (kdelb_ov){.settings = call->settings,
                     .bits = bits,
                     .length = length,
                     .block = pieces_of(bits, length)};
    TRY(set_groups(call, ov, groups, levels));
    interval *greatest_product = NULL;
    TRY(intervals_new(call, 1, EXACT, &greatest_product));
    interval_set_integer(greatest_product, (int64_t)length);
    for (size_t number = 0; number < ov->level_count; number++) {
        TRY(build_level(call, ov, number, greatest_product));
        greatest_product = ov->levels[number].greatest_product;
    }
    ov->memory = memory_detach(call);
    *out = ov;
    return KDELB_OK;
}

kdelb_status kdelb_ov_new(const kdelb_context *context, size_t bits, size_t length,
                          const size_t *groups, size_t levels, kdelb_ov **out)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, build(&call, bits, length, groups, levels, out));
}

void kdelb_ov_free(kdelb_ov *ov)
{
    if (ov) {
        arena_free(ov->memory);
    }
}
