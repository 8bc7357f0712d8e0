# Applies GPROF_LITE_SANITIZE to every C++ target but those that opt out:
#
#   set_target_properties(name PROPERTIES GPROF_LITE_UNSANITIZED ON)
#
# A library that is loaded into programs of others must, since they lack the sanitizer's runtime.
if(NOT GPROF_LITE_SANITIZE)
  return()
endif()

string(REPLACE "," "$<COMMA>" sanitizers "${GPROF_LITE_SANITIZE}")
set(wanted "$<NOT:$<BOOL:$<TARGET_PROPERTY:GPROF_LITE_UNSANITIZED>>>")
set(compiled "$<AND:$<COMPILE_LANGUAGE:CXX>,${wanted}>")
add_compile_options(
  "$<${compiled}:-fsanitize=${sanitizers};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
# CUDA, CUPTI and NVTX are called through pointers whose types match only as far as the ABI goes.
add_compile_options("$<$<AND:${compiled},$<CXX_COMPILER_ID:Clang>>:-fno-sanitize=function>")
# Bounds of spans, views and vectors, which may be overstepped within one allocation.
add_compile_definitions("$<${compiled}:_GLIBCXX_ASSERTIONS>")
add_link_options("$<${wanted}:-fsanitize=${sanitizers}>")
# Relocating the sanitizers' tables would be a quarter of a short run's time.
add_link_options("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>")
