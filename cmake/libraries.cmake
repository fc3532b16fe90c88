# The libraries that users link: kdelb::kdelb, kdelb::static and, where MPI is found, kdelb::mpi.
set(version_script ${PROJECT_SOURCE_DIR}/cmake/kdelb.map)
set(public_headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                   $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

function(kdelb_add_shared name alias)
    add_library(${name} SHARED ${ARGN})
    add_library(kdelb::${alias} ALIAS ${name})
    target_include_directories(${name} PUBLIC ${public_headers})
    target_link_options(${name} PRIVATE LINKER:--version-script=${version_script},--as-needed)
    set_target_properties(${name} PROPERTIES EXPORT_NAME ${alias} VERSION ${PROJECT_VERSION}
                          SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${version_script}
                          LINKER_LANGUAGE C)
endfunction()

kdelb_add_shared(kdelb kdelb ${kdelb_objects})
target_link_libraries(kdelb PRIVATE $<BUILD_INTERFACE:kdelb_internal>)

# One object in which only kdelb_* is global, so that no internal name can clash with a program's.
add_custom_command(OUTPUT kdelb.o
    COMMAND ${CMAKE_LINKER} -r ${kdelb_objects} -o kdelb.o
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=kdelb_* kdelb.o
    DEPENDS ${kdelb_objects} ${kdelb_object_targets} COMMAND_EXPAND_LISTS VERBATIM)
add_library(kdelb_static STATIC kdelb.o)
add_library(kdelb::static ALIAS kdelb_static)
target_include_directories(kdelb_static INTERFACE ${public_headers})
target_link_libraries(kdelb_static INTERFACE ${KDELB_NEEDS_LINK_LIBRARIES} -pthread m)
set_target_properties(kdelb_static PROPERTIES EXPORT_NAME static OUTPUT_NAME kdelb LINKER_LANGUAGE C)

if(KDELB_MPI)
    find_package(MPI COMPONENTS C)
endif()
if(KDELB_MPI AND MPI_C_FOUND)
    kdelb_add_shared(kdelb_mpi mpi src/mpi/mpi.c)
    target_include_directories(kdelb_mpi PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_definitions(kdelb_mpi PRIVATE _GNU_SOURCE)
    target_link_libraries(kdelb_mpi PUBLIC kdelb MPI::MPI_C)
    set_target_properties(kdelb_mpi PROPERTIES INSTALL_RPATH $ORIGIN)
endif()
