# Ordinary CUDA programs to try the profiler on. Host code is in .cpp files and only kernels are in
# .cu files, because nvcc compiles a .cu file once more for each architecture.

find_package(Threads REQUIRED)

set(samples_dir "${PROJECT_BINARY_DIR}/samples")

add_library(sample_common STATIC common/errors.cpp common/options.cpp)
target_include_directories(sample_common PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(sample_common PUBLIC CUDA::cudart_static Threads::Threads gprof_lite_portable)
gprof_lite_allow_unity(sample_common)

function(add_sample name)
  list(TRANSFORM ARGN PREPEND "${name}/" OUTPUT_VARIABLE sources)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE sample_common)
  gprof_lite_allow_unity(${name})
  set_target_properties(${name} PROPERTIES
    CUDA_RUNTIME_LIBRARY Static
    RUNTIME_OUTPUT_DIRECTORY "${samples_dir}")
endfunction()

add_sample(vector_add main.cpp add_vec.cu)

add_sample(gemm main.cpp cpu_blas.cpp cublas_gemm.cpp tiled_gemm.cu)
target_link_libraries(gemm PRIVATE CUDA::cublas ${CMAKE_DL_LIBS})

add_sample(conv main.cpp cpu_conv.cpp gpu_conv.cu)
# A speed-up over CPU code that is not vectorised would flatter the GPU, whatever the build type.
set_source_files_properties(conv/cpu_conv.cpp PROPERTIES COMPILE_OPTIONS -O3)

add_sample(encounters main.cpp check.cpp evolve_binaries.cu)

add_sample(blur main.cpp blur_frame.cu)

configure_file(median_filter.py "${samples_dir}/median_filter.py" COPYONLY)
