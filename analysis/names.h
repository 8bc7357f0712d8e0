// What operations are called in reports.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "trace/events.h"

namespace gprof_lite::analysis {

inline constexpr std::string_view kMemsetName = "[CUDA memset]";

// nvprof cuts the names of devices, and of calls with their kernels, to this many bytes.
inline constexpr std::size_t kLongestLabel = 255;

inline std::string_view or_unnamed(std::string_view name) {
  return name.empty() ? "<unnamed>" : name;
}

std::string copy_name(trace::CopyKind kind);

std::string unified_memory_name(trace::UnifiedMemoryKind kind);

// As JSON has it. Empty for an unknown kind.
std::string_view memory_word(trace::MemoryKind kind);

// As c++filt prints it. A symbol that is not mangled, cannot be read or would be enormous stays as
// it is.
std::string demangle(const std::string& symbol);

std::string kernel_name(const std::string& symbol, bool demangled);

// From CUPTI's name for the function; when that is empty, from its number.
std::string api_name(trace::ApiFunction function, std::string_view callback_name);

}  // namespace gprof_lite::analysis
