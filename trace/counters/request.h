// Which counters are requested for which launches, and how the environment passes that on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/events.h"

namespace gprof_lite::trace::counters {

inline constexpr const char* kRequestVariable = "GPROF_LITE_COUNTERS";

struct Wanted {
  CounterKind kind;
  std::string name;  // letters, digits, "_" and "."

  bool operator==(const Wanted&) const = default;
};

// What --devices and --kernels chose, and the counters that were named after that.
struct Scope {
  std::vector<std::uint32_t> devices;  // empty for all
  std::string kernels;                 // in LaunchFilter's syntax; one line
  std::vector<Wanted> counters;

  bool operator==(const Scope&) const = default;
};

using Request = std::vector<Scope>;

std::string to_text(const Request& request);
Request request_from_text(std::string_view text);

}  // namespace gprof_lite::trace::counters
