# Stand-ins for CUPTI and the driver, each in a folder of its own so that a test can leave one out.
# They are never installed.

add_library(stand_in_cupti SHARED cupti.cpp activities.cpp)
target_link_libraries(stand_in_cupti PRIVATE gprof_lite_trace cupti_headers Threads::Threads)
target_link_options(stand_in_cupti PRIVATE "LINKER:-z,nodelete")
set_target_properties(stand_in_cupti PROPERTIES
  OUTPUT_NAME cupti SOVERSION 13
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing/cupti")

add_library(stand_in_driver SHARED driver.cpp)
target_link_libraries(stand_in_driver PRIVATE cupti_headers ${CMAKE_DL_LIBS})
set_target_properties(stand_in_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing/driver")

add_executable(stand_in_app app.cpp fake_cuda.cpp nvtx_steps.cpp replay.cpp)
target_link_libraries(stand_in_app
  PRIVATE stand_in_driver gprof_lite_trace cupti_headers Threads::Threads ${CMAKE_DL_LIBS})
