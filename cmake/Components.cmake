# Adds the sources in and below the current folder as the static library gprof_lite_<name>, so a new
# file or folder needs no change here. EXCEPT is a regular expression for those to leave out.
#
# Its headers are included as "<name>/header.h" through a folder that holds a link to this
# component and nothing else, so a target can include only the components that it links.
function(gprof_lite_component name)
  cmake_parse_arguments(PARSE_ARGV 1 this "" EXCEPT "")
  set(include_root "${PROJECT_BINARY_DIR}/include/${name}")
  file(MAKE_DIRECTORY "${include_root}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/${name}" SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
  if(this_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "${this_EXCEPT}")
  endif()
  add_library(gprof_lite_${name} STATIC ${sources})
  target_include_directories(gprof_lite_${name} PUBLIC "${include_root}")
  set_target_properties(gprof_lite_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  gprof_lite_allow_unity(gprof_lite_${name})
endfunction()

# For a target whose files have no private names in common.
function(gprof_lite_allow_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GPROF_LITE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()
