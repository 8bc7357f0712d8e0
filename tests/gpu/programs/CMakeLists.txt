add_executable(workloads workloads.cpp kernels.cu)
target_link_libraries(workloads PRIVATE CUDA::cudart_static Threads::Threads gprof_lite_portable)
