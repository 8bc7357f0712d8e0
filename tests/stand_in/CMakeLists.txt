# Stand-ins for CUPTI and the driver, each in a folder of its own so that a test can leave one out.
# They are never installed.

add_library(stand_in_cupti SHARED cupti.cpp activities.cpp)
target_link_libraries(stand_in_cupti PRIVATE gprof_lite_trace cupti_headers Threads::Threads)
target_link_options(stand_in_cupti PRIVATE "LINKER:-z,nodelete")
set_target_properties(stand_in_cupti PROPERTIES
  OUTPUT_NAME cupti SOVERSION 13
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing/cupti")

# The same with hardware counters and samplers, as CUPTI has had them since 12.6.
add_library(stand_in_counting_cupti SHARED
  counters.cpp pc_sampling.cpp pm_sampling.cpp range_profiler.cpp $<TARGET_OBJECTS:stand_in_cupti>)
target_link_libraries(stand_in_counting_cupti PRIVATE gprof_lite_trace cupti_headers Threads::Threads)
target_link_options(stand_in_counting_cupti PRIVATE "LINKER:-z,nodelete")
add_dependencies(stand_in_counting_cupti stand_in_cupti)
set_target_properties(stand_in_counting_cupti PROPERTIES
  OUTPUT_NAME cupti SOVERSION 13
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing/counting")

add_library(stand_in_driver SHARED driver.cpp)
target_link_libraries(stand_in_driver PRIVATE cupti_headers ${CMAKE_DL_LIBS})
set_target_properties(stand_in_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing/driver")

add_library(stand_in_nvml SHARED nvml.cpp nvml_topology.cpp)
target_link_libraries(stand_in_nvml PRIVATE cupti_headers ${CMAKE_DL_LIBS})
set_target_properties(stand_in_nvml PROPERTIES
  OUTPUT_NAME nvidia-ml SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing/nvml")

add_library(c10 SHARED torch_allocator.cpp)
target_compile_definitions(c10 PRIVATE STAND_IN_C10)
add_library(c10_cuda MODULE torch_allocator.cpp)
target_link_libraries(c10_cuda PRIVATE c10)
target_link_options(c10_cuda PRIVATE "LINKER:-z,relro,-z,now")

add_library(slow_disk MODULE slow_disk.cpp)
add_library(odd_clock MODULE odd_clock.cpp)
target_link_libraries(odd_clock PRIVATE ${CMAKE_DL_LIBS})

add_library(stand_in_steps OBJECT
  counter_steps.cpp cuda_steps.cpp dependency_steps.cpp fake_cuda.cpp memory_steps.cpp nvtx_steps.cpp payload_steps.cpp
  replay.cpp sampling_steps.cpp situation_steps.cpp)
target_link_libraries(stand_in_steps PUBLIC process_steps stand_in_driver gprof_lite_trace)
add_executable(stand_in_app)
target_link_libraries(stand_in_app PRIVATE stand_in_steps process_steps steps_main)
# The same steps for Python's workers.
add_library(stand_in_library MODULE)
target_link_libraries(stand_in_library PRIVATE stand_in_steps process_steps)

# Real machine code with line information. The tests that read it are skipped without it.
add_custom_target(sampled_cubin ALL)
set(cubin "${PROJECT_BINARY_DIR}/testing/sampled.cubin")
if(CUDAToolkit_NVCC_EXECUTABLE)
  if(GPROF_LITE_SAMPLES)
    set(ending -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
  else()
    # Such a build does not promise a host compiler that nvcc accepts.
    set(ending || "${CMAKE_COMMAND}" -E true)
  endif()
  add_custom_command(OUTPUT "${cubin}" DEPENDS sampled.cu
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -arch=sm_80 -lineinfo -cubin
            "${CMAKE_CURRENT_SOURCE_DIR}/sampled.cu" -o "${cubin}" ${ending})
  target_sources(sampled_cubin PRIVATE "${cubin}")
endif()
