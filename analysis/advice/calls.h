// Classifies API calls for the advice rules.
#pragma once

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
};

// Judging by the function's name alone.
Activity activity_of(std::string_view function);

}  // namespace gprof_lite::analysis::advice
