cmake_minimum_required(VERSION 3.16)
project(axiswise_examples C)

find_package(axiswise REQUIRED)

add_executable(column_means column_means.c)
target_link_libraries(column_means axiswise::c) # or axiswise::c_static

add_executable(hodu_sum hodu_sum.c)
target_link_libraries(hodu_sum axiswise::hodu_static) # or axiswise::hodu
