pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
list(FILTER support_sources EXCLUDE REGEX "/faults\\.c$")
add_library(kdelb_test_support OBJECT ${support_sources})
target_link_libraries(kdelb_test_support PUBLIC kdelb_internal PkgConfig::CMOCKA)
target_compile_definitions(kdelb_test_support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# The library's objects, with its allocator and clock in the hands of support/faults.c.
add_library(kdelb_test_faults STATIC support/faults.c ${kdelb_objects})
target_link_libraries(kdelb_test_faults PUBLIC kdelb_internal PkgConfig::CMOCKA)
target_link_options(kdelb_test_faults PUBLIC LINKER:--wrap=malloc,--wrap=free,--wrap=clock_gettime)

# Tests of lib/ and of faults reach inside the library. All others see only what it exports.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source IN LISTS test_sources)
    string(REGEX REPLACE "/test_(.*)\\.c" "_\\1" name ${source})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE kdelb_test_support)
    if(source MATCHES "^lib/|/test_faults\\.c$")
        target_link_libraries(${name} PRIVATE kdelb_test_faults)
    else()
        target_link_libraries(${name} PRIVATE kdelb::kdelb)
    endif()
    add_test(NAME ${name} COMMAND ${name})
endforeach()

if(KDELB_EXAMPLES)
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
    file(GLOB example_tests CONFIGURE_DEPENDS examples/test_*.sh)
    foreach(script IN LISTS example_tests)
        string(REGEX REPLACE ".*/test_(.*)\\.sh" "examples_\\1" name ${script})
        add_test(NAME ${name} COMMAND bash ${script} ${PROJECT_BINARY_DIR}/examples
                                      ${PROJECT_SOURCE_DIR}/examples/data)
        set_tests_properties(${name} PROPERTIES ENVIRONMENT "EMULATOR=${emulator}")
    endforeach()
endif()

add_subdirectory(bench)
if(TARGET kdelb_mpi)
    add_subdirectory(mpi)
endif()
add_subdirectory(fuzz)
