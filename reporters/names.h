// What operations are called in reports.
#pragma once

#include <string>
#include <string_view>

#include "trace/events.h"

namespace gprof_lite::reporters {

inline constexpr std::string_view kMemsetName = "[CUDA memset]";

std::string copy_name(trace::CopyKind kind);

// As c++filt prints it. A symbol that is not mangled, or that it cannot read, stays as it is.
std::string demangle(const std::string& symbol);

// From CUPTI's name for the function; when that is empty, from its number.
std::string api_name(trace::ApiFunction function, std::string_view callback_name);

}  // namespace gprof_lite::reporters
