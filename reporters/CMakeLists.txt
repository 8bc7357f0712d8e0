gprof_lite_component(reporters
  durations.cpp json.cpp names.cpp process_statistics.cpp report.cpp unified_memory_statistics.cpp
  warnings.cpp
  text/messages.cpp text/numbers.cpp text/shorten.cpp text/summary.cpp text/table.cpp
  text/unified_memory.cpp)
target_link_libraries(gprof_lite_reporters
  PUBLIC gprof_lite_trace fmt::fmt-header-only
  PRIVATE nlohmann_json::nlohmann_json)
