gprof_lite_component(launcher EXCEPT "^(main|continuous/)")
target_link_libraries(gprof_lite_launcher
  PUBLIC gprof_lite_reporters
  PRIVATE gprof_lite_cli11 gprof_lite_json gprof_lite_libdw Threads::Threads ${CMAKE_DL_LIBS})
# For the whole target: a file with definitions of its own is left out of a unity build.
target_compile_definitions(gprof_lite_launcher PRIVATE "GPROF_LITE_VERSION=\"${PROJECT_VERSION}\"")

# Optimised for size, as in analysis/. It sees only the events of bursts.
file(GLOB cold CONFIGURE_DEPENDS continuous/*.cpp)
add_library(gprof_lite_continuous OBJECT ${cold})
target_compile_options(gprof_lite_continuous PRIVATE "$<$<CONFIG:Release>:-Os;-ffunction-sections>")
target_include_directories(gprof_lite_continuous PRIVATE "${PROJECT_BINARY_DIR}/include/launcher")
target_link_libraries(gprof_lite_continuous PRIVATE gprof_lite_reporters gprof_lite_httplib)
set_target_properties(gprof_lite_continuous PROPERTIES CXX_VISIBILITY_PRESET hidden)
gprof_lite_allow_unity(gprof_lite_continuous)
target_sources(gprof_lite_launcher PRIVATE $<TARGET_OBJECTS:gprof_lite_continuous>)

add_executable(gprof-lite main.cpp)
target_link_libraries(gprof-lite PRIVATE gprof_lite_launcher gprof_lite_portable)
# Much of its static libraries is never called.
target_link_options(gprof-lite PRIVATE "LINKER:--gc-sections")
set_target_properties(gprof-lite PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
  INSTALL_RPATH "${gprof_lite_library_folders}")
add_dependencies(gprof-lite gprof-lite-injector gprof-lite-mpi gprof-lite-preload)
