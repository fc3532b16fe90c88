pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(kdelb_test_support OBJECT ${support_sources})
target_link_libraries(kdelb_test_support PUBLIC kdelb_internal PkgConfig::CMOCKA)
target_compile_definitions(kdelb_test_support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# Tests of lib/ reach inside the library. All others see only what libkdelb.so exports.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source IN LISTS test_sources)
    string(REGEX REPLACE "/test_(.*)\\.c" "_\\1" name ${source})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE kdelb_test_support)
    if(source MATCHES "^lib/")
        target_sources(${name} PRIVATE ${kdelb_objects})
    else()
        target_link_libraries(${name} PRIVATE kdelb::kdelb)
    endif()
    add_test(NAME ${name} COMMAND ${name})
endforeach()

if(KDELB_EXAMPLES)
    add_test(NAME examples COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/examples/check.sh
                                   ${PROJECT_BINARY_DIR}/examples ${PROJECT_SOURCE_DIR}/examples/data)
    set_tests_properties(examples PROPERTIES ENVIRONMENT "EMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}")
endif()

add_executable(bench_micro EXCLUDE_FROM_ALL bench/micro.c)
target_link_libraries(bench_micro PRIVATE kdelb::kdelb kdelb_internal)
set_source_files_properties(bench/micro.c PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
