add_executable(density_map density_map.c contour.c heat_map.c table.c)
add_executable(gaussian_process gaussian_process.c)
add_executable(outlier_scores outlier_scores.c table.c)

foreach(example density_map gaussian_process outlier_scores)
    target_link_libraries(${example} PRIVATE kdelb::kdelb m)
endforeach()
