#include "analysis/advice/host.h"

#include <cstdint>

namespace gprof_lite::analysis::advice {

void Host::add(const Call& call) {
  Call& latest = latest_[static_cast<std::size_t>(call.activity)];
  if (call.time.end >= latest.time.end) latest = call;
}

Host::State Host::at(trace::Nanoseconds time) const {
  const Call* last = latest_.data();
  for (std::size_t index = kActivities; index-- > 0;) {
    const Call& call = latest_[index];
    if (call.time.end > time) return {call.activity, call.name, call.time.end};
    // A getter would say little about where the program is.
    if (call.activity != Activity::other_call && call.time.end > last->time.end) last = &call;
  }
  return {Activity::own_code, last->name, UINT64_MAX};
}

const Call& Host::wait() const { return latest_[static_cast<std::size_t>(Activity::waiting)]; }

}  // namespace gprof_lite::analysis::advice
