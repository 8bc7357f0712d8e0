gprof_lite_component(launcher
  child.cpp collector.cpp command_line.cpp live_run.cpp machine.cpp name_pattern.cpp options.cpp
  output.cpp program_path.cpp socket_folder.cpp window_filter.cpp)
target_link_libraries(gprof_lite_launcher
  PUBLIC gprof_lite_reporters
  PRIVATE CLI11::CLI11 ${CMAKE_DL_LIBS})
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS "GPROF_LITE_VERSION=\"${PROJECT_VERSION}\"")

add_executable(gprof-lite main.cpp)
target_link_libraries(gprof-lite PRIVATE gprof_lite_launcher gprof_lite_portable)
set_target_properties(gprof-lite PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(gprof-lite gprof-lite-injector)
