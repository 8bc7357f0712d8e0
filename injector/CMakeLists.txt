gprof_lite_component(injector EXCEPT ^entry)
target_link_libraries(gprof_lite_injector
  PUBLIC gprof_lite_trace cupti_headers Threads::Threads ${CMAKE_DL_LIBS})

set(built_with "")
if(CUPTI_LIBRARY)
  cmake_path(GET CUPTI_LIBRARY PARENT_PATH built_with)
endif()
target_compile_definitions(gprof_lite_injector PRIVATE "GPROF_LITE_BUILD_CUPTI_DIR=\"${built_with}\"")

add_library(gprof-lite-injector MODULE entry.cpp)
target_link_libraries(gprof-lite-injector PRIVATE gprof_lite_injector gprof_lite_portable)
# nodelete: our threads and exit hook must outlive any dlclose. now: binding a symbol takes more
# stack than a signal handler may have.
target_link_options(gprof-lite-injector PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:-z,nodelete,-z,now")
set_target_properties(gprof-lite-injector PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
