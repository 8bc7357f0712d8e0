gprof_lite_component(analysis EXCEPT "^(bursts|compare|merge|ranks)/")
# CUDA's headers are for the occupancy calculator, which calls no library.
target_link_libraries(gprof_lite_analysis
  PUBLIC gprof_lite_profile gprof_lite_fmt
  PRIVATE gprof_lite_json gprof_lite_rapidjson cupti_headers)

# Optimised for size, which the wheel is short of. Little of a run's time is spent in these.
file(GLOB cold CONFIGURE_DEPENDS bursts/*.cpp compare/*.cpp merge/*.cpp ranks/*.cpp)
add_library(gprof_lite_cold_analysis OBJECT ${cold})
target_compile_options(gprof_lite_cold_analysis PRIVATE "$<$<CONFIG:Release>:-Os;-ffunction-sections>")
target_include_directories(gprof_lite_cold_analysis PRIVATE "${PROJECT_BINARY_DIR}/include/analysis")
target_link_libraries(gprof_lite_cold_analysis PRIVATE gprof_lite_profile gprof_lite_fmt gprof_lite_json)
set_target_properties(gprof_lite_cold_analysis PROPERTIES CXX_VISIBILITY_PRESET hidden)
gprof_lite_allow_unity(gprof_lite_cold_analysis)
target_sources(gprof_lite_analysis PRIVATE $<TARGET_OBJECTS:gprof_lite_cold_analysis>)
