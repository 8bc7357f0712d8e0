# Finds the libraries and the CUDA toolkit: the machine's own, or those that scripts/setup put in
# .deps/.

set(deps "${PROJECT_SOURCE_DIR}/.deps")
list(APPEND CMAKE_PREFIX_PATH "${deps}/libraries")

macro(gprof_lite_require package)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "${package} was not found. Run scripts/setup, which installs what is missing.")
  endif()
endmacro()

find_package(Threads REQUIRED)
gprof_lite_require(fmt 8)
gprof_lite_require(CLI11 2)
gprof_lite_require(nlohmann_json 3.9)

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(GPROF_LITE_NVCC nvcc HINTS "${deps}/cuda/bin" PATHS /usr/local/cuda/bin)
  if(GPROF_LITE_NVCC)
    set(CMAKE_CUDA_COMPILER "${GPROF_LITE_NVCC}")
  endif()
endif()
if(GPROF_LITE_SAMPLES)
  set(CMAKE_CUDA_STANDARD 17)
  set(every_architecture OFF)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(every_architecture ON)
    set(CMAKE_CUDA_ARCHITECTURES OFF)
  endif()
  if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
    set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}")
  endif()
  enable_language(CUDA)
  if(every_architecture)
    # Machine code for one GPU of each generation runs on the rest of that generation. CMake has a
    # word for this only from 3.23, so nvcc is told directly.
    add_compile_options(
      "$<$<COMPILE_LANGUAGE:CUDA>:-arch=all-major;-Wno-deprecated-gpu-targets>")
  endif()
elseif(GPROF_LITE_NVCC AND NOT CUDAToolkit_ROOT)
  cmake_path(GET GPROF_LITE_NVCC PARENT_PATH CUDAToolkit_ROOT)
endif()
find_package(CUDAToolkit 12 REQUIRED)

find_path(CUPTI_INCLUDE_DIR cupti.h REQUIRED
          HINTS ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include")
find_library(CUPTI_LIBRARY cupti
             HINTS "${CUDAToolkit_LIBRARY_DIR}" "${CUDAToolkit_BIN_DIR}/../extras/CUPTI/lib64")

# Headers only: CUPTI is loaded at run time, so that one build serves every CUDA version.
add_library(cupti_headers INTERFACE)
target_include_directories(cupti_headers SYSTEM INTERFACE "${CUPTI_INCLUDE_DIR}"
                                                          ${CUDAToolkit_INCLUDE_DIRS})

# Binaries carry their C++ runtime, so they run on other machines and inside other programs.
add_library(gprof_lite_portable INTERFACE)
target_link_options(gprof_lite_portable INTERFACE -static-libstdc++ -static-libgcc)
