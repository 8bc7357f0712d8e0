include("${CMAKE_CURRENT_LIST_DIR}/Search.cmake")

find_package(Threads REQUIRED)
gprof_lite_require(fmt 8)
gprof_lite_require(CLI11 2.1)
gprof_lite_require(nlohmann_json 3.9)
gprof_lite_require(SQLite3 3.31)
gprof_lite_find_toolkit()

if(GPROF_LITE_SAMPLES)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}")
  endif()
  if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
    set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}")
  endif()
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for one GPU of each generation runs on the rest of that generation. CMake has a
    # word for this only from 3.23, so nvcc is told directly.
    set(CMAKE_CUDA_ARCHITECTURES OFF)
    add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-arch=all-major;-Wno-deprecated-gpu-targets>")
  endif()
  set(CMAKE_CUDA_STANDARD 17)
  enable_language(CUDA)
endif()

# Headers only: CUPTI is loaded at run time, so that one build serves every CUDA version.
add_library(cupti_headers INTERFACE)
target_include_directories(cupti_headers SYSTEM INTERFACE "${CUPTI_INCLUDE_DIR}"
                                                          ${CUDAToolkit_INCLUDE_DIRS})

# The archive where there is one, since binaries are carried to machines that may lack SQLite.
add_library(gprof_lite_sqlite INTERFACE)
cmake_path(REPLACE_FILENAME SQLite3_LIBRARY libsqlite3.a OUTPUT_VARIABLE sqlite_archive)
target_include_directories(gprof_lite_sqlite SYSTEM INTERFACE ${SQLite3_INCLUDE_DIRS})
if(EXISTS "${sqlite_archive}")
  target_link_libraries(gprof_lite_sqlite INTERFACE "${sqlite_archive}" Threads::Threads m
                                                    ${CMAKE_DL_LIBS})
else()
  target_link_libraries(gprof_lite_sqlite INTERFACE ${SQLite3_LIBRARIES})
  # An installed launcher must still find it, also in .deps/.
  cmake_path(GET SQLite3_LIBRARY PARENT_PATH gprof_lite_sqlite_folder)
endif()

# Binaries carry their C++ runtime, so they run on other machines and inside other programs.
add_library(gprof_lite_portable INTERFACE)
target_link_options(gprof_lite_portable INTERFACE -static-libstdc++ -static-libgcc)
