// The names of operations in reports.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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

// As nvidia-smi writes it. Empty if it is all zeros.
std::string gpu_uuid(std::span<const std::uint8_t, 16> uuid);

// The word in JSON. Empty for an unknown kind.
std::string_view memory_word(trace::MemoryKind kind);

// As c++filt prints it. A symbol that is not mangled, cannot be read or would be enormous stays as
// it is.
std::string demangle(const std::string& symbol);

// A demangled function without its return type, template arguments and parameters.
std::string bare_function(std::string_view demangled);

std::string kernel_name(const std::string& symbol, bool demangled);

// From CUPTI's name for the function; when that is empty, from its number.
std::string api_name(trace::ApiFunction function, std::string_view callback_name);

// Fits UTF-8 names into `width` bytes, at least 32, by replacing parts of long ones with "...".
// Names that differed still differ.
std::vector<std::string> shorten(const std::vector<std::string>& names, std::size_t width);

}  // namespace gprof_lite::analysis
