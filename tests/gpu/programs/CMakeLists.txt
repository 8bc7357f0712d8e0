add_library(test_kernels OBJECT kernels.cu)
target_include_directories(test_kernels PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_kernels
  PUBLIC CUDA::cudart_static Threads::Threads ${CMAKE_DL_LIBS} gprof_lite_portable)

add_executable(workloads workloads.cpp annotated_work.cpp)
target_link_libraries(workloads PRIVATE test_kernels)
add_executable(load load.cpp)
target_link_libraries(load PRIVATE test_kernels)

add_library(gpu_steps OBJECT cuda_steps.cpp step_kernels.cu)
target_link_libraries(gpu_steps PUBLIC process_steps CUDA::cudart_static gprof_lite_portable)
add_executable(gpu_app)
target_link_libraries(gpu_app PRIVATE gpu_steps process_steps steps_main)
add_library(gpu_library MODULE)
target_link_libraries(gpu_library PRIVATE gpu_steps process_steps)
target_link_options(gpu_library PRIVATE "LINKER:--exclude-libs,ALL")

add_executable(device_calls device_calls.cu)
set_target_properties(device_calls PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_link_libraries(device_calls PRIVATE CUDA::cudart_static gprof_lite_portable)
set(cubin "${PROJECT_BINARY_DIR}/testing/device_calls")
set(nvcc "${CMAKE_CUDA_COMPILER}" -ccbin "${CMAKE_CUDA_HOST_COMPILER}" -arch=sm_80)
add_custom_command(OUTPUT "${cubin}_whole.cubin" "${cubin}_linked.cubin" DEPENDS device_calls.cu
  COMMAND ${nvcc} -cubin "${CMAKE_CURRENT_SOURCE_DIR}/device_calls.cu" -o "${cubin}_whole.cubin"
  COMMAND ${nvcc} -dc "${CMAKE_CURRENT_SOURCE_DIR}/device_calls.cu" -o relocatable.o
  COMMAND ${nvcc} -dlink -cubin relocatable.o "-L${CUDAToolkit_LIBRARY_DIR}" -o "${cubin}_linked.cubin")
add_custom_target(cubins ALL DEPENDS "${cubin}_linked.cubin")

add_subdirectory(advice)
add_subdirectory(compare)
add_subdirectory(counters)
add_subdirectory(faults)

# For scripts/benchmark.
add_executable(resident ../../benchmarks/resident.cpp)
target_link_libraries(resident PRIVATE test_kernels)

foreach(name lines memory predicted sampled slow_kernels steady_mix)
  add_executable(${name} ${name}.cu)
  target_compile_options(${name} PRIVATE -g -lineinfo)
  target_link_libraries(${name} PRIVATE CUDA::cudart_static Threads::Threads gprof_lite_portable)
endforeach()

# With Debian's gcc-offload-nvptx. Its PTX is not checked, as CUDA 13's ptxas would be given sm_30.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-prog-name=accel/nvptx-none/mkoffload
  OUTPUT_VARIABLE mkoffload OUTPUT_STRIP_TRAILING_WHITESPACE)
if(IS_ABSOLUTE "${mkoffload}")
  # A command of its own, since clang-tidy rejects these flags.
  set(offloaded "${PROJECT_BINARY_DIR}/testing/offloaded")
  add_custom_command(OUTPUT "${offloaded}" DEPENDS offloaded.cpp VERBATIM
    COMMAND "${CMAKE_CXX_COMPILER}" -O3 -fopenacc -foffload=nvptx-none
      "-foffload-options=-misa=sm_75 -Wa,--no-verify" -fcf-protection=none -fno-stack-protector
      -no-pie "${CMAKE_CURRENT_SOURCE_DIR}/offloaded.cpp" -o "${offloaded}")
  add_custom_target(offloading ALL DEPENDS "${offloaded}")
endif()
