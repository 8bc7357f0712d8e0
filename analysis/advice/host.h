// Classifies API calls, and tracks what the host is doing at each point of a replay.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "trace/events.h"

namespace gprof_lite::analysis::advice {

// What the host is doing. If its threads do several things at once, the last in this list counts.
enum class Activity : std::uint8_t {
  own_code,
  waiting,
  other_call,
  launching,
  copying,
  allocating,
  freeing,
  loading,     // loading code, or any call that is slow because it is the first
  unmeasured,  // in the call that queued work with no timestamps
  starting,    // creating a context
};
inline constexpr std::size_t kActivities = static_cast<std::size_t>(Activity::starting) + 1;

struct Call {
  trace::Span time;
  Activity activity;
  std::string_view name;    // lasts as long as the replay
  std::string_view kernel;  // the symbol, for a slow first launch
  trace::StackId stack = trace::kNoStack;
};

// Judging by the function's name alone.
Activity activity_of(std::string_view function);

class Host {
 public:
  struct State {
    Activity activity;
    std::string_view call;                   // in the program's own code, the previous call
    trace::Nanoseconds until;                // unless another call begins first
    trace::StackId stack = trace::kNoStack;  // of the call that it is in
  };

  // In the order of their starts.
  void add(const Call& call);

  // For a time that is no earlier than the last start.
  [[nodiscard]] State at(trace::Nanoseconds time) const;
  // The wait that ends last.
  [[nodiscard]] const Call& wait() const {
    return latest_[static_cast<std::size_t>(Activity::waiting)];
  }

 private:
  std::array<Call, kActivities> latest_{};  // of each activity, the call that ends last
};

}  // namespace gprof_lite::analysis::advice
