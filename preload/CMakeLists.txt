# Loaded into every process of the job, so it needs only the C library.
add_library(gprof-lite-preload MODULE descriptors.cpp endings.cpp environment.cpp exits.cpp signals.cpp)
target_include_directories(gprof-lite-preload PRIVATE
  "$<TARGET_PROPERTY:gprof_lite_trace,INTERFACE_INCLUDE_DIRECTORIES>")
target_compile_options(gprof-lite-preload PRIVATE
  -fno-exceptions -fno-rtti -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
target_link_options(gprof-lite-preload PRIVATE
  -fno-sanitize=all "LINKER:--as-needed,--no-undefined,-z,now")
target_link_libraries(gprof-lite-preload PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(gprof-lite-preload PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
