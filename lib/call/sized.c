#include "lib/call/sized.h"

#include <string.h>

/* No release will reach this, so a larger size is an uninitialised one. */
enum {
    GREATEST_SIZE = 4096
};

static size_t size_of(const void *given)
{
    return *(const size_t *)given;
}

static kdelb_status check_size(scope *call, const char *name, const void *given, size_t first_size)
{
    REQUIRE(call, !given || (size_of(given) >= first_size && size_of(given) <= GREATEST_SIZE),
            "%s->size is %zu: set it to the struct's sizeof", name, size_of(given));
    return KDELB_OK;
}

kdelb_status sized_read(scope *call, const void *given, size_t first_size, void *options,
                        size_t size)
{
    memset(options, 0, size);
    if (!given) {
        return KDELB_OK;
    }
    TRY(check_size(call, "options", given, first_size));
    for (size_t byte = size; byte < size_of(given); byte++) {
        if (((const unsigned char *)given)[byte]) {
            return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                        "options sets a field at byte %zu that libkdelb %s does not know", byte,
                        kdelb_version());
        }
    }
    memcpy(options, given, size < size_of(given) ? size : size_of(given));
    return KDELB_OK;
}

kdelb_status sized_check(scope *call, const void *given, size_t first_size)
{
    return check_size(call, "info", given, first_size);
}

void sized_write(void *given, const void *info, size_t size)
{
    if (given) {
        const size_t shared = size < size_of(given) ? size : size_of(given);
        memcpy((size_t *)given + 1, (const size_t *)info + 1, shared - sizeof(size_t));
    }
}
