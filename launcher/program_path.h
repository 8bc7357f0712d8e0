#pragma once

#include <string>

namespace gprof_lite::launcher {

// The file that a shell would run for this word. Throws Failure if there is none or it cannot run.
std::string find_program(const std::string& word);

// The injection library that belongs to this launcher. Throws Failure if it is missing.
std::string find_injector();

}  // namespace gprof_lite::launcher
