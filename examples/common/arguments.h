/* Numbers on the command line. */
#ifndef KDELB_EXAMPLES_ARGUMENTS_H
#define KDELB_EXAMPLES_ARGUMENTS_H

#include <math.h>

#include "example.h"

static inline double real_argument(const char *name, const char *text, double least,
                                   double greatest)
{
    char *end = NULL;
    const double value = strtod(text, &end);
    if (end == text || *end != '\0' || !(value >= least && value <= greatest)) {
        stop("%s is '%s', but it must be a number from %g to %g", name, text, least, greatest);
    }
    return value;
}

static inline size_t whole_argument(const char *name, const char *text, double least,
                                    double greatest)
{
    const double value = real_argument(name, text, least, greatest);
    if (value != floor(value)) {
        stop("%s is '%s', but it must be a whole number", name, text);
    }
    return (size_t)value;
}

#endif
