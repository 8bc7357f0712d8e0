add_executable(workloads workloads.cpp annotated_work.cpp kernels.cu)
target_link_libraries(workloads PRIVATE CUDA::cudart_static Threads::Threads ${CMAKE_DL_LIBS} gprof_lite_portable)
