set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing")

add_subdirectory(steps)
add_subdirectory(stand_in)
target_sources(stand_in_app PRIVATE sanitizers/forked_leaks.cpp)
add_subdirectory(stand_in/doctor)
foreach(target process_steps stand_in_steps stand_in_cupti stand_in_counting_cupti)
  gprof_lite_allow_unity(${target})
endforeach()
add_executable(feeder benchmarks/feeder.cpp)
target_link_libraries(feeder PRIVATE gprof_lite_trace gprof_lite_portable)

if(NOT GPROF_LITE_PREBUILT)
  add_subdirectory(unit)
  add_subdirectory(fuzz)
  add_subdirectory(recorder)
  add_library(floor MODULE benchmarks/floor.cpp)
  target_link_libraries(floor PRIVATE gprof_lite_injector gprof_lite_portable)
  target_link_options(floor PRIVATE
    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/injector/exports.map" "LINKER:-z,nodelete")
  # The test programs that link the profiler's own code.
  add_custom_target(linked_tests)
  add_dependencies(linked_tests unit_tests recorder floor)
  # What the end-to-end tests run, apart from the samples.
  add_custom_target(end_to_end_programs)
  foreach(folder stand_in stand_in/doctor)
    get_property(stand_ins DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
    add_dependencies(end_to_end_programs gprof-lite pages ${stand_ins})
  endforeach()
endif()

if(GPROF_LITE_SAMPLES)
  add_subdirectory(gpu/programs)
endif()

# One CTest test for each pytest file. Status 77 is a file whose tests were all skipped.
function(add_pytest_folder folder)
  file(GLOB files CONFIGURE_DEPENDS "${folder}/test_*.py")
  if(GPROF_LITE_PREBUILT)
    list(FILTER files EXCLUDE REGEX test_install)  # which needs a build to install
  endif()
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    add_test(NAME ${folder}.${name} COMMAND "${PROJECT_SOURCE_DIR}/scripts/pytest" "${file}")
    set_tests_properties(${folder}.${name} PROPERTIES
      LABELS ${folder} SKIP_RETURN_CODE 77 TIMEOUT 600
      ENVIRONMENT "GPROF_LITE_BUILD=${PROJECT_BINARY_DIR};GPROF_LITE_SANITIZE=${GPROF_LITE_SANITIZE}")
  endforeach()
endfunction()
add_pytest_folder(end_to_end)
add_pytest_folder(gpu)
