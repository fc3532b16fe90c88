# Defines kdelb::kdelb and kdelb::static, and kdelb::mpi for the component "mpi".
include(${CMAKE_CURRENT_LIST_DIR}/kdelb.cmake)

if(mpi IN_LIST kdelb_FIND_COMPONENTS AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/kdelb_mpi.cmake)
    include(CMakeFindDependencyMacro)
    find_dependency(MPI COMPONENTS C)
    include(${CMAKE_CURRENT_LIST_DIR}/kdelb_mpi.cmake)
    set(kdelb_mpi_FOUND TRUE)
endif()

foreach(kdelb_component IN LISTS kdelb_FIND_COMPONENTS)
    if(kdelb_FIND_REQUIRED_${kdelb_component} AND NOT kdelb_${kdelb_component}_FOUND)
        set(kdelb_FOUND FALSE)
        set(kdelb_NOT_FOUND_MESSAGE "libkdelb is installed without the component ${kdelb_component}")
    endif()
endforeach()
