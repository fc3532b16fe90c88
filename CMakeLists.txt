cmake_minimum_required(VERSION 3.21)

file(STRINGS include/kdelb/core.h version_lines REGEX "^#define KDELB_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version_lines}")
list(JOIN version "." version)
project(kdelb VERSION ${version} LANGUAGES C
        DESCRIPTION "Kernel sums and densities within an error that the caller names")

option(BUILD_TESTING "Build the tests" ${kdelb_IS_TOP_LEVEL})
option(KDELB_EXAMPLES "Build the examples" ${kdelb_IS_TOP_LEVEL})
option(KDELB_MPI "Build libkdelb_mpi, if MPI is found" ${kdelb_IS_TOP_LEVEL})
option(KDELB_WERROR "Treat warnings as errors" OFF)
set(KDELB_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(KDELB_LINT "Configure for clang-tidy, which needs each vector source on one path only" OFF)

if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    message(FATAL_ERROR "libkdelb needs a 64-bit platform")
endif()
if(kdelb_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(KDELB_NEEDS REQUIRED IMPORTED_TARGET openblas lapacke mpfr>=4.1 gmp)

add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes -Wvla
                    -Wformat=2 -Wundef $<$<BOOL:${KDELB_WERROR}>:-Werror>)

if(KDELB_SANITIZE)
    # Unrolled copies of the vector code would take minutes to instrument, and add no coverage.
    add_compile_definitions(KDELB_COMPACT)
    add_compile_options(-O1 -g1 -fsanitize=${KDELB_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${KDELB_SANITIZE})
endif()

# What every source of the library, and every test of its insides, is compiled with. The error
# bounds count roundings, so nothing may be fused unless the source says so.
add_library(kdelb_internal INTERFACE)
target_include_directories(kdelb_internal INTERFACE ${PROJECT_SOURCE_DIR} include)
target_compile_definitions(kdelb_internal INTERFACE _GNU_SOURCE MPFR_USE_NO_MACRO)
target_compile_options(kdelb_internal INTERFACE -ffp-contract=off -fno-math-errno
                       -fno-semantic-interposition)
target_link_libraries(kdelb_internal INTERFACE PkgConfig::KDELB_NEEDS Threads::Threads m)

include(cmake/objects.cmake)
include(cmake/libraries.cmake)
include(cmake/install.cmake)
include(cmake/abi.cmake)

if(KDELB_EXAMPLES)
    add_subdirectory(examples)
endif()
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
