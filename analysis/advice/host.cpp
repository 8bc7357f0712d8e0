#include "analysis/advice/host.h"

#include <algorithm>

#include "analysis/names.h"
#include "base/text.h"

namespace gprof_lite::analysis::advice {
namespace {

// Ranges that never end would otherwise pile up.
constexpr std::size_t kMaxOpenRanges = 256;

}  // namespace

void Host::add(const Call& call) {
  Call& latest = latest_[static_cast<std::size_t>(call.activity)];
  if (call.time.end >= latest.time.end) latest = call;
}

void Host::add(const trace::Marker& marker) {
  if (marker.kind == trace::MarkerKind::range_start) {
    if (ranges_.size() == kMaxOpenRanges) ranges_.pop_front();
    ranges_.push_back({marker.id, std::string(first_bytes(marker.text, kLongestLabel))});
  } else if (marker.kind == trace::MarkerKind::range_end) {
    const auto open = std::ranges::find(ranges_, marker.id, &OpenRange::id);
    if (open != ranges_.end()) ranges_.erase(open);
  }
}

Host::Doing Host::at(trace::Nanoseconds time) const {
  const Call* last = latest_.data();
  for (std::size_t index = kActivities; index-- > 0;) {
    const Call& call = latest_[index];
    if (call.time.end > time) return {call.activity, call.name, call.time.end};
    // A getter would say little about the place in the program.
    if (call.activity != Activity::other_call && call.time.end > last->time.end) last = &call;
  }
  return {Activity::own_code, last->name, UINT64_MAX};
}

const Call& Host::wait() const { return latest_[static_cast<std::size_t>(Activity::waiting)]; }

std::string_view Host::range() const {
  return ranges_.empty() ? std::string_view() : ranges_.back().name;
}

}  // namespace gprof_lite::analysis::advice
