// Tracks what the host is doing at each point of a replay.
#pragma once

#include <array>
#include <string_view>

#include "analysis/advice/calls.h"

namespace gprof_lite::analysis::advice {

class Host {
 public:
  struct State {
    Activity activity;
    std::string_view call;     // in the program's own code, the previous call
    trace::Nanoseconds until;  // unless another call begins first
  };

  // In the order of their starts.
  void add(const Call& call);

  // For a time that is no earlier than the last start.
  [[nodiscard]] State at(trace::Nanoseconds time) const;
  // The wait that ends last.
  [[nodiscard]] const Call& wait() const;

 private:
  std::array<Call, kActivities> latest_{};  // of each activity, the call that ends last
};

}  // namespace gprof_lite::analysis::advice
