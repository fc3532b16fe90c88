# What is too quick to time from Python. Only `./run bench` builds these.
add_custom_target(bench_programs)
file(GLOB bench_sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS bench_sources)
    cmake_path(GET source STEM name)
    add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(bench_${name} PRIVATE kdelb::kdelb kdelb_internal)
    add_dependencies(bench_programs bench_${name})
endforeach()
set_source_files_properties(micro.c PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

# Peers for one program alone, which times only libkdelb where they are not installed.
find_library(LRCALC_LIBRARY lrcalc)
find_library(SYMMETRICA_LIBRARY symmetrica)
if(LRCALC_LIBRARY AND SYMMETRICA_LIBRARY)
    target_link_libraries(bench_schur_counts PRIVATE ${SYMMETRICA_LIBRARY} ${LRCALC_LIBRARY})
    target_compile_definitions(bench_schur_counts PRIVATE WITH_PEERS)
endif()
