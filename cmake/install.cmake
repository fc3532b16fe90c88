include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kdelb)
# Paths are relative to the .pc file, so that they hold for a prefix chosen at install time.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# Each component has its targets, an export file and a .pc file.
function(kdelb_install component)
    install(TARGETS ${ARGN} EXPORT ${component} COMPONENT ${component})
    install(EXPORT ${component} NAMESPACE kdelb:: DESTINATION ${package_dir} COMPONENT ${component})
    configure_file(lib${component}.pc.in lib${component}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/lib${component}.pc
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT ${component})
endfunction()

# LAPACK's Fortran runtime needs this on x86, which OpenBLAS's own .pc file leaves out.
if("-lgfortran" IN_LIST KDELB_NEEDS_STATIC_LDFLAGS AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    list(APPEND KDELB_NEEDS_STATIC_LDFLAGS -lquadmath)
endif()
list(JOIN KDELB_NEEDS_STATIC_LDFLAGS " " pc_static_needs)
kdelb_install(kdelb kdelb kdelb_static)
install(DIRECTORY include/kdelb TYPE INCLUDE COMPONENT kdelb PATTERN mpi.h EXCLUDE)
install(FILES LICENSE README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/libkdelb
        COMPONENT kdelb)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/libkdelb COMPONENT kdelb)
write_basic_package_version_file(kdelbConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/kdelbConfig.cmake ${PROJECT_BINARY_DIR}/kdelbConfigVersion.cmake
        DESTINATION ${package_dir} COMPONENT kdelb)

if(TARGET kdelb_mpi)
    kdelb_install(kdelb_mpi kdelb_mpi)
    install(FILES include/kdelb/mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kdelb
            COMPONENT kdelb_mpi)
endif()

if(kdelb_IS_TOP_LEVEL)
    set(CPACK_GENERATOR DEB)
    set(CPACK_PACKAGE_CONTACT "The libkdelb project")
    set(CPACK_PACKAGE_DESCRIPTION "Libraries, headers, and files for pkg-config and CMake.")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEB_COMPONENT_INSTALL ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION libs)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR})
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
    set(CPACK_DEBIAN_KDELB_PACKAGE_NAME libkdelb)
    set(CPACK_DEBIAN_KDELB_MPI_PACKAGE_NAME libkdelb-mpi)
    set(CPACK_DEBIAN_KDELB_MPI_PACKAGE_DEPENDS "libkdelb (>= ${PROJECT_VERSION})")
    include(CPack)
endif()
