# Adds the current folder as the static library gprof_lite_<name>.
#
# Its headers are included as "<name>/header.h" through a folder that holds a link to this
# component and nothing else, so a target can include only the components that it links.
function(gprof_lite_component name)
  set(include_root "${PROJECT_BINARY_DIR}/include/${name}")
  file(MAKE_DIRECTORY "${include_root}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/${name}" SYMBOLIC)
  add_library(gprof_lite_${name} STATIC ${ARGN})
  target_include_directories(gprof_lite_${name} PUBLIC "${include_root}")
  set_target_properties(gprof_lite_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
endfunction()
