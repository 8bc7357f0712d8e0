// The samples of the host's stacks, in the shapes of nvprof's --cpu-profiling.
#pragma once

#include "analysis/stacks/profile.h"

namespace gprof_lite::analysis::stacks {

inline constexpr std::string_view kCpuProfile = "cpu_profile";

struct CpuProfileOptions {
  enum class Mode : std::uint8_t { bottom_up, top_down, flat };

  Mode mode = Mode::bottom_up;
  std::uint32_t max_depth = 0;  // 0 for no limit
  double threshold = 0;         // percent
  bool by_instruction = false;
  bool by_thread = false;
  bool shows_library = false;
  bool unwinds = true;
};

// A tree. With `by_thread` its roots are the threads, whose names start with "Thread ".
std::shared_ptr<const Section> cpu_profile(const Profile& profile,
                                           const CpuProfileOptions& options);

}  // namespace gprof_lite::analysis::stacks
