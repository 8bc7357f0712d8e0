// Tells the user's own code from installed packages, system libraries and generated code.
#pragma once

#include <string_view>

namespace gprof_lite::launcher::stacks {

// For a source file, a program or a library.
bool is_installed(std::string_view path);
// For a library's function that was linked or inlined into the user's program.
bool is_library_function(std::string_view name, bool has_line);
// A name in angle brackets is not a file's. Such code is the user's if its caller's is.
bool is_own_python(std::string_view file, bool caller_is_own);

}  // namespace gprof_lite::launcher::stacks
