# abi_check compares the library with the committed baseline, and abi_update rewrites the baseline.
# Without debug information abidw sees no types and would pass any break, so only Debug has them.
if(kdelb_IS_TOP_LEVEL AND CMAKE_BUILD_TYPE STREQUAL "Debug")
    set(baseline ${PROJECT_SOURCE_DIR}/cmake/libkdelb.abi)
    add_custom_target(abi_dump
        COMMAND abidw --headers-dir ${PROJECT_SOURCE_DIR}/include --drop-private-types
                --exported-interfaces-only --no-corpus-path --no-comp-dir-path --no-show-locs
                --short-locs --no-architecture --no-elf-needed
                --out-file current.abi $<TARGET_FILE:kdelb>
        DEPENDS kdelb)
    add_custom_target(abi_check COMMAND abidiff --no-added-syms ${baseline} current.abi
                      DEPENDS abi_dump)
    add_custom_target(abi_update COMMAND ${CMAKE_COMMAND} -E copy current.abi ${baseline}
                      DEPENDS abi_dump)
endif()
