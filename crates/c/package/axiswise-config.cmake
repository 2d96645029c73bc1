# Defines axiswise::c and axiswise::hodu, and axiswise::c_static and axiswise::hodu_static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
get_filename_component(_axiswise_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

foreach(_axiswise_name c hodu)
  if(NOT TARGET axiswise::${_axiswise_name})
    set(_axiswise_stem "${_axiswise_prefix}/lib/libaxiswise_${_axiswise_name}")
    add_library(axiswise::${_axiswise_name} SHARED IMPORTED)
    set_target_properties(axiswise::${_axiswise_name} PROPERTIES
      IMPORTED_LOCATION "${_axiswise_stem}${CMAKE_SHARED_LIBRARY_SUFFIX}"
      IMPORTED_NO_SONAME TRUE
      INTERFACE_INCLUDE_DIRECTORIES "${_axiswise_prefix}/include")
    add_library(axiswise::${_axiswise_name}_static STATIC IMPORTED)
    set_target_properties(axiswise::${_axiswise_name}_static PROPERTIES
      IMPORTED_LOCATION "${_axiswise_stem}.a"
      INTERFACE_INCLUDE_DIRECTORIES "${_axiswise_prefix}/include"
      INTERFACE_LINK_LIBRARIES "Threads::Threads;${CMAKE_DL_LIBS};m")
  endif()
endforeach()
