/* Run-time choice among the copies of a vector routine.
 *
 * A file named *.vec.c is compiled once per instruction set, and a *.vec2.c once per instruction
 * set and precision. It defines VECTOR_NAME(thing); plain code reaches the right copy through
 * CPU_DECLARE and CPU_SELECT. */
#ifndef KDELB_LIB_CPU_H
#define KDELB_LIB_CPU_H

typedef enum cpu_path {
    CPU_GENERIC,
    CPU_AVX2,
    CPU_AVX512,
    CPU_NEON
} cpu_path;

cpu_path cpu_path_in_use(void);

#if defined(__x86_64__)
#define CPU_DECLARE(type, name) extern type name##_generic, name##_avx2, name##_avx512
#define CPU_SELECT(name)                                                                           \
    (cpu_path_in_use() == CPU_AVX512 ? &name##_avx512                                              \
     : cpu_path_in_use() == CPU_AVX2 ? &name##_avx2                                                \
                                     : &name##_generic)
#define CPU_SELECT_COUNTING(name)                                                                  \
    (cpu_path_in_use() == CPU_AVX512 && !__builtin_cpu_supports("avx512vpopcntdq")                 \
         ? &name##_avx2                                                                            \
         : CPU_SELECT(name))
#elif defined(__aarch64__)
#define CPU_DECLARE(type, name) extern type name##_generic, name##_neon
#define CPU_SELECT(name) (cpu_path_in_use() == CPU_NEON ? &name##_neon : &name##_generic)
#else
#define CPU_DECLARE(type, name) extern type name##_generic
#define CPU_SELECT(name) (&name##_generic)
#endif

#if !defined(CPU_SELECT_COUNTING)
#define CPU_SELECT_COUNTING CPU_SELECT
#endif

/* For a routine whose constant arguments must fold into each caller, and a loop that must unroll.
 */
#if defined(__OPTIMIZE__) && !defined(KDELB_COMPACT)
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#else
#define SPECIALISED static inline
#define UNROLL
#endif

#endif
