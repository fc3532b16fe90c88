# A project that knows libkdelb only as an installed package.
cmake_minimum_required(VERSION 3.21)
project(consumer C)
find_package(kdelb 1 REQUIRED)
add_executable(consumer ${SOURCE})
target_link_libraries(consumer PRIVATE kdelb::kdelb)
