// A process's GPU time, waits and idle time by call stack.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "analysis/report.h"
#include "analysis/stacks/tree.h"

namespace gprof_lite::analysis::stacks {

struct Totals {
  trace::Nanoseconds kernel_time = 0;
  trace::Nanoseconds backward_time = 0;  // a part of kernel_time
  std::uint64_t kernels = 0;
  trace::Nanoseconds copy_time = 0;  // with memsets
  trace::Nanoseconds wait_time = 0;  // the host's
  trace::Nanoseconds idle_time = 0;
  trace::Nanoseconds sampled_time = 0;

  void add(const Totals& more);
  [[nodiscard]] trace::Nanoseconds gpu_time() const {
    return saturating_add(kernel_time, copy_time);
  }
};

// What a flame graph's widths can stand for.
struct Weight {
  std::string_view key;
  std::string_view label;
  trace::Nanoseconds (*of)(const Totals&);
};
inline constexpr Weight kWeights[] = {
    {"gpu", "GPU time", [](const Totals& totals) { return totals.gpu_time(); }},
    {"wait", "host waits", [](const Totals& totals) { return totals.wait_time; }},
    {"idle", "GPU idle time", [](const Totals& totals) { return totals.idle_time; }},
    {"cpu", "sampled host time", [](const Totals& totals) { return totals.sampled_time; }},
};

struct Profile {
  std::shared_ptr<Tree> tree = std::make_shared<Tree>();
  // That of GPU work ends in a frame for the kernel or copy, whose `source` is a kernel's symbol.
  std::map<StackId, Totals> by_stack;
  std::map<std::pair<std::uint32_t, StackId>, trace::Nanoseconds> samples;  // by thread too
};

// Replays the report's `events`.
std::shared_ptr<const Profile> profile_stacks(const ProcessReport& process, bool demangle);

}  // namespace gprof_lite::analysis::stacks
