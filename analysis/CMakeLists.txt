gprof_lite_component(analysis)
# CUDA's headers are for the occupancy calculator, which calls no library.
target_link_libraries(gprof_lite_analysis
  PUBLIC gprof_lite_profile gprof_lite_fmt
  PRIVATE gprof_lite_json gprof_lite_rapidjson cupti_headers)
