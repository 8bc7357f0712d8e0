// The limits on what is kept about one process's NVTX ranges, or a merge's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace gprof_lite::analysis::attribution {

inline constexpr std::size_t kMaxRanges = 65'536;
inline constexpr std::size_t kMaxRangeNameBytes = std::size_t{8} << 20;
inline constexpr std::size_t kMaxStatisticsBytes = std::size_t{96} << 20;
inline constexpr std::size_t kMaxOpenOnThread = 4096;
inline constexpr std::size_t kMaxOpen = 65'536;
// Calls that may still get GPU work.
inline constexpr std::size_t kMaxKernelLaunchBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxCopyAndGraphBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMaxOtherCallBytes = std::size_t{2} << 20;
// GPU operations that came before their calls.
inline constexpr std::size_t kMaxEarlyWork = 131'072;

// One for each of the above.
enum class Limit : std::uint8_t {
  ranges,
  range_names,
  statistics,
  open_on_thread,
  open,
  kernel_launches,
  copies_and_graphs,
  other_calls,
  early_work,
};

// How many were left out at each limit that was passed.
using Losses = std::map<Limit, std::uint64_t>;

}  // namespace gprof_lite::analysis::attribution
