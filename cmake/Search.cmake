# Where dependencies are looked for: on the machine, and in .deps/, where scripts/setup puts what the
# machine lacks. That script uses this file too, to see what is missing.

cmake_path(SET gprof_lite_deps NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../.deps")
list(APPEND CMAKE_PREFIX_PATH "${gprof_lite_deps}/libraries")

macro(gprof_lite_require package)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "${package} ${ARGN} was not found. scripts/setup installs what is missing.")
  endif()
endmacro()

# Sets what FindCUDAToolkit does, CUPTI_INCLUDE_DIR and, if it is there, CUPTI_LIBRARY.
macro(gprof_lite_find_toolkit)
  if(NOT CUDAToolkit_ROOT AND NOT DEFINED ENV{CUDAToolkit_ROOT})
    set(nvcc "${CMAKE_CUDA_COMPILER}" "$ENV{CUDACXX}" "${gprof_lite_deps}/cuda/bin/nvcc")
    foreach(candidate IN LISTS nvcc)
      if(EXISTS "${candidate}" AND NOT CUDAToolkit_ROOT)
        cmake_path(GET candidate PARENT_PATH CUDAToolkit_ROOT)
      endif()
    endforeach()
  endif()
  gprof_lite_require(CUDAToolkit 12)
  set(extras "${CUDAToolkit_BIN_DIR}/../extras/CUPTI")
  find_path(CUPTI_INCLUDE_DIR cupti.h HINTS ${CUDAToolkit_INCLUDE_DIRS} "${extras}/include")
  find_library(CUPTI_LIBRARY cupti HINTS "${CUDAToolkit_LIBRARY_DIR}" "${extras}/lib64")
  find_path(CUDA_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(NOT CUPTI_INCLUDE_DIR OR NOT CUDA_NVTX_INCLUDE_DIR)
    message(FATAL_ERROR "The toolkit lacks CUPTI or NVTX. scripts/setup installs what is missing.")
  endif()
endmacro()
