gprof_lite_require(GTest)
include(GoogleTest)
# Optimising the tests themselves takes far longer than running them.
add_compile_options(-O0)

# One program for each folder.
foreach(folder analysis base injector launcher reporters trace)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE .)
  target_link_libraries(${folder}_tests PRIVATE gprof_lite_${folder} GTest::gtest_main)
  # conda-forge's GoogleTest needs a newer libstdc++ than the compiler's, and finds it at run time.
  target_link_options(${folder}_tests PRIVATE "LINKER:--allow-shlib-undefined")
  gtest_discover_tests(${folder}_tests TEST_PREFIX unit. PROPERTIES LABELS unit DISCOVERY_TIMEOUT 60)
endforeach()
target_link_libraries(analysis_tests PRIVATE gprof_lite_reporters gprof_lite_json)
target_link_libraries(reporters_tests PRIVATE gprof_lite_json)
target_link_libraries(trace_tests PRIVATE gprof_lite_analysis gprof_lite_sqlite)
