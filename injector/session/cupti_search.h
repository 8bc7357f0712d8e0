#pragma once

#include <string>
#include <vector>

namespace gprof_lite::injector {

// Returns a handle to CUPTI: a copy that the program has already mapped, else the one that
// GPROF_LITE_CUPTI names, else the newest that suits the driver and the GPUs. Throws TracingError.
void* open_cupti();

// Where CUPTI may be, the best first. Each ends with a slash, except one that is empty and leaves
// the search to the dynamic loader. None depends on the program's working directory.
std::vector<std::string> cupti_folders();

}  // namespace gprof_lite::injector
