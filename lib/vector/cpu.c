#include "lib/vector/cpu.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <kdelb/core.h>

static const char *const PATH_NAMES[] = {
    [CPU_GENERIC] = "generic", [CPU_AVX2] = "avx2", [CPU_AVX512] = "avx512", [CPU_NEON] = "neon"};

/* Written once, while the library loads. */
static cpu_path chosen;

static bool cpu_has(cpu_path path)
{
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (path == CPU_AVX2) {
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    }
    if (path == CPU_AVX512) {
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
    }
#elif defined(__aarch64__)
    if (path == CPU_NEON) {
        return true;
    }
#endif
    return path == CPU_GENERIC;
}

__attribute__((constructor)) static void choose_path(void)
{
    const char *forced = getenv("KDELB_CPU");
    for (cpu_path path = CPU_GENERIC; path <= CPU_NEON; path++) {
        if (cpu_has(path)) {
            chosen = path;
            if (forced && strcmp(forced, PATH_NAMES[path]) == 0) {
                return;
            }
        }
    }
}

cpu_path cpu_path_in_use(void)
{
    return chosen;
}

const char *kdelb_cpu_path(void)
{
    return PATH_NAMES[chosen];
}
