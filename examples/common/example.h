/* What the examples share. They are programs, so unlike the library they stop at a failure. */
#ifndef KDELB_EXAMPLES_EXAMPLE_H
#define KDELB_EXAMPLES_EXAMPLE_H

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <kdelb/kdelb.h>

#define PI 3.14159265358979323846

__attribute__((format(printf, 1, 2))) static inline _Noreturn void stop(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

static inline void check(kdelb_status status)
{
    if (status != KDELB_OK) {
        stop("%s: %s", kdelb_status_name(status), kdelb_last_error());
    }
}

/* Zeros, which the caller frees. */
static inline void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size);
    if (!memory) {
        stop("out of memory");
    }
    return memory;
}

static inline double seconds_now(void)
{
    struct timespec now = {0};
    (void)timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
