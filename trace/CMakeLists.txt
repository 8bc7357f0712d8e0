include(../cmake/ApiNames.cmake)
foreach(layer runtime driver)
  gprof_lite_api_names("${CUPTI_INCLUDE_DIR}/cupti_${layer}_cbid.h"
                       "${CMAKE_CURRENT_BINARY_DIR}/${layer}_names.inc")
endforeach()

gprof_lite_component(trace api_names.cpp settings.cpp wire.cpp)
target_include_directories(gprof_lite_trace PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_subdirectory(profile)
