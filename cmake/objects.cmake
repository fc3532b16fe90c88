# Sets kdelb_objects. A *.vec.c is compiled once per instruction set, and a *.vec2.c once per
# instruction set and precision (see lib/vector/cpu.h).
file(GLOB_RECURSE sources CONFIGURE_DEPENDS lib/*.c src/*.c)
set(vector_sources ${sources})
set(two_precision_sources ${sources})
list(FILTER sources EXCLUDE REGEX "\\.vec2?\\.c$")
list(FILTER vector_sources INCLUDE REGEX "\\.vec2?\\.c$")
list(FILTER two_precision_sources INCLUDE REGEX "\\.vec2\\.c$")

set(kdelb_cpu_paths generic)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND kdelb_cpu_paths avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    list(APPEND kdelb_cpu_paths neon)
endif()
set(avx2_flags -mavx2 -mfma)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512vl)

# Interleaves a strip's independent chains, which gcc on x86 leaves to the CPU by default.
set(schedule_flags "$<$<C_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")

set(kdelb_objects)
macro(kdelb_add_objects name)
    add_library(${name} OBJECT ${ARGN})
    target_link_libraries(${name} PRIVATE kdelb_internal)
    list(APPEND kdelb_objects $<TARGET_OBJECTS:${name}>)
endmacro()

kdelb_add_objects(kdelb_plain ${sources})
foreach(path IN LISTS kdelb_cpu_paths)
    string(TOUPPER ${path} upper)
    kdelb_add_objects(kdelb_${path} ${vector_sources})
    kdelb_add_objects(kdelb_${path}_float ${two_precision_sources})
    foreach(name kdelb_${path} kdelb_${path}_float)
        target_compile_definitions(${name} PRIVATE VECTOR_PATH=${path} VECTOR_${upper})
        target_compile_options(${name} PRIVATE ${${path}_flags} ${schedule_flags})
    endforeach()
    target_compile_definitions(kdelb_${path}_float PRIVATE VECTOR_SINGLE)
endforeach()
