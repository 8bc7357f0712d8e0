include(../cmake/ApiNames.cmake)
foreach(layer runtime driver)
  gprof_lite_api_names("${CUDA_FOLDER_OF_cupti_h}/cupti_${layer}_cbid.h"
                       "_TRACE_CBID_(_*cu[A-Za-z0-9_]+)"
                       "${CMAKE_CURRENT_BINARY_DIR}/${layer}_names.inc")
endforeach()
gprof_lite_api_names("${CUDA_FOLDER_OF_driver_types_h}/driver_types.h" "^ *(cudaError[A-Za-z0-9]+)"
                     "${CMAKE_CURRENT_BINARY_DIR}/runtime_errors.inc")
gprof_lite_api_names("${CUDA_FOLDER_OF_cuda_h}/cuda.h" "^ *(CUDA_ERROR_[A-Z0-9_]+)"
                     "${CMAKE_CURRENT_BINARY_DIR}/driver_errors.inc")

gprof_lite_component(trace EXCEPT ^profile/)
target_link_libraries(gprof_lite_trace PUBLIC gprof_lite_base)
target_include_directories(gprof_lite_trace PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

# Apart from the rest, so that the injector does not link SQLite.
file(GLOB sources CONFIGURE_DEPENDS profile/*.cpp)
add_library(gprof_lite_profile STATIC ${sources})
target_link_libraries(gprof_lite_profile PUBLIC gprof_lite_trace PRIVATE gprof_lite_sqlite)
set_target_properties(gprof_lite_profile PROPERTIES CXX_VISIBILITY_PRESET hidden)
gprof_lite_allow_unity(gprof_lite_profile)
