# The kernel of first_call.cu is in the program twice: as machine code, and as PTX alone.
add_library(advice_ptx OBJECT first_call.cu)
set_target_properties(advice_ptx PROPERTIES COMPILE_OPTIONS "" CUDA_ARCHITECTURES 75-virtual)
target_compile_definitions(advice_ptx PRIVATE TWINS_PTX_ONLY)

add_executable(advice_twins main.cpp host_twins.cpp kernel_twins.cpp kernels.cu first_call.cu)
target_link_libraries(advice_twins PRIVATE advice_ptx sample_common)
gprof_lite_allow_unity(advice_twins)
