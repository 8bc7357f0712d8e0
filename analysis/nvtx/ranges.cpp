#include "analysis/nvtx/ranges.h"

#include "analysis/names.h"

namespace gprof_lite::analysis::nvtx {
namespace {

// With the links of its node and the allocator's share.
constexpr std::size_t kTallyBytes = sizeof(Tallies::value_type) + 72;

std::size_t bytes_of(const Tally& tally) { return kTallyBytes + tally.durations.heap_bytes(); }

// nvprof takes two ranges to be one when their domain and name agree for this many bytes.
constexpr std::size_t kComparedBytes = 253;

}  // namespace

Range* Ranges::find_or_add(const trace::Marker& start, std::string_view domain) {
  const std::size_t domain_bytes = or_unnamed(domain).size();
  const bool is_long =
      domain_bytes < kComparedBytes && domain_bytes + start.text.size() >= kComparedBytes;
  const std::string_view stem = is_long ? start.text.substr(0, kComparedBytes - domain_bytes) : "";
  const auto known = index_.find({start.thread, start.domain, is_long ? stem : start.text});
  if (known != index_.end()) return known->second;

  const std::size_t bytes = start.text.size() + stem.size();
  if (ranges_.size() >= kMaxRanges || bytes > kMaxNameBytes - name_bytes_ || full()) return nullptr;
  name_bytes_ += bytes;
  ranges_.push_back({.thread = start.thread,
                     .domain = start.domain,
                     .name = std::string(start.text),
                     .stem = std::string(stem)});
  Range& range = ranges_.back();
  index_.emplace(Key{range.thread, range.domain, is_long ? range.stem : range.name}, &range);
  return &range;
}

std::string Ranges::hold_name(const Range& range, std::string_view name) {
  if (range.stem.empty() || name.size() > kMaxNameBytes - name_bytes_) return "";
  name_bytes_ += name.size();
  return std::string(name);
}

void Ranges::release_name(std::string& held) {
  name_bytes_ -= held.size();
  std::string().swap(held);
}

bool Ranges::add_duration(Range& range, trace::Nanoseconds duration) {
  Durations& durations = range.durations;
  if (full() && durations.count() > 0 && !durations.has_room_for(duration)) return false;
  figure_bytes_ -= durations.heap_bytes();
  durations.add(duration);
  figure_bytes_ += durations.heap_bytes();
  return true;
}

bool Ranges::add_work(Tallies& tallies, const Sample& sample) {
  auto entry = tallies.find(sample.operation);
  if (entry == tallies.end()) {
    if (full()) return false;
    entry = tallies.try_emplace(sample.operation).first;
  } else {
    if (full() && sample.timed && !entry->second.durations.has_room_for(sample.duration))
      return false;
    figure_bytes_ -= bytes_of(entry->second);
  }
  entry->second.add(sample);
  figure_bytes_ += bytes_of(entry->second);
  return true;
}

std::uint64_t Ranges::move_work(Tallies& from, Tallies& to) {
  to.merge(from);  // leaves those that `to` has already
  std::uint64_t refused = 0;
  for (const auto& [operation, tally] : from) {
    Tally& sum = to[operation];
    const Durations& more = tally.durations;
    if (full() && more.count() > 0 &&
        !(sum.durations.has_room_for(more.min()) && sum.durations.has_room_for(more.max()))) {
      refused += tally.operations();
      continue;
    }
    figure_bytes_ -= bytes_of(sum);
    sum.merge(tally);
    figure_bytes_ += bytes_of(sum);
  }
  discard_work(from);
  return refused;
}

void Ranges::discard_work(Tallies& from) {
  for (const auto& [operation, tally] : from) figure_bytes_ -= bytes_of(tally);
  from.clear();
}

}  // namespace gprof_lite::analysis::nvtx
