#pragma once

#include <string>
#include <string_view>

namespace gprof_lite::launcher {

// The file that a shell would run for this word. Throws Failure if there is none or it cannot run.
std::string find_program(const std::string& word);

// Whether the word names a compiled program or a script, and not data.
bool is_program(const std::string& word);

bool path_exists(const std::string& path);

// With links resolved, or unchanged if that fails.
std::string real_path(const std::string& path);

// Whether two names refer to one file, which need not exist yet.
bool same_path(const std::string& left, const std::string& right);

// One of the libraries that belong to this launcher. Throws Failure if it is missing.
std::string find_library(std::string_view name);

}  // namespace gprof_lite::launcher
