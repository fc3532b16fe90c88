add_executable(mpi_ranks ranks.c)
target_link_libraries(mpi_ranks PRIVATE kdelb_test_support kdelb::mpi)
foreach(ranks 1 2 3)
    add_test(NAME mpi_${ranks}_ranks COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/launch.sh ${ranks}
                                             $<TARGET_FILE:mpi_ranks>)
    # MPI itself leaks.
    set_tests_properties(mpi_${ranks}_ranks PROPERTIES TIMEOUT 120 PROCESSORS ${ranks}
                         ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
endforeach()

add_executable(bench_dense_sum EXCLUDE_FROM_ALL dense_sum.c)
target_link_libraries(bench_dense_sum PRIVATE kdelb::mpi m)
set_target_properties(bench_dense_sum PROPERTIES RUNTIME_OUTPUT_DIRECTORY ../bench)
add_dependencies(bench_programs bench_dense_sum)
