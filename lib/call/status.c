#include <kdelb/core.h>

#define TEXT(token) #token
#define VERSION_TEXT(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *kdelb_version(void)
{
    return VERSION_TEXT(KDELB_VERSION_MAJOR, KDELB_VERSION_MINOR, KDELB_VERSION_PATCH);
}

const char *kdelb_status_name(kdelb_status status)
{
    static const char *const NAMES[] = {
        [KDELB_OK] = "KDELB_OK",
        [KDELB_ERROR_ARGUMENT] = "KDELB_ERROR_ARGUMENT",
        [KDELB_ERROR_UNSUPPORTED] = "KDELB_ERROR_UNSUPPORTED",
        [KDELB_ERROR_ACCURACY] = "KDELB_ERROR_ACCURACY",
        [KDELB_ERROR_RANGE] = "KDELB_ERROR_RANGE",
        [KDELB_ERROR_SINGULAR] = "KDELB_ERROR_SINGULAR",
        [KDELB_ERROR_LIMIT] = "KDELB_ERROR_LIMIT",
        [KDELB_ERROR_MEMORY] = "KDELB_ERROR_MEMORY",
        [KDELB_ERROR_CALLBACK] = "KDELB_ERROR_CALLBACK",
        [KDELB_ERROR_CANCELLED] = "KDELB_ERROR_CANCELLED",
    };
    return (size_t)status < sizeof NAMES / sizeof *NAMES ? NAMES[status] : "unknown status";
}
