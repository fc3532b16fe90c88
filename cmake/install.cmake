include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kdelb)
install(TARGETS kdelb EXPORT kdelb)
install(DIRECTORY include/kdelb TYPE INCLUDE)
install(EXPORT kdelb NAMESPACE kdelb:: FILE kdelbConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(kdelbConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kdelbConfigVersion.cmake DESTINATION ${package_dir})

# Paths are relative to the .pc file, so that they hold for a prefix chosen at install time.
set(pc_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_include ${pc_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(libkdelb.pc.in libkdelb.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/libkdelb.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
