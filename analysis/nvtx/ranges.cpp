#include "analysis/nvtx/ranges.h"

#include "analysis/names.h"

namespace gprof_lite::analysis::nvtx {
namespace {

// With the map node's pointers and the allocator's overhead.
constexpr std::size_t kTallyBytes = sizeof(Tallies::value_type) + 72;

std::size_t bytes_of(const Tally& tally) { return kTallyBytes + tally.durations.heap_bytes(); }

// nvprof treats two ranges as one when their domain and name agree for this many bytes.
constexpr std::size_t kComparedBytes = 253;

}  // namespace

std::optional<std::uint32_t> Ranges::find_or_add(const trace::Marker& start,
                                                 std::string_view domain) {
  const std::size_t domain_bytes = or_unnamed(domain).size();
  const bool is_long =
      domain_bytes < kComparedBytes && domain_bytes + start.text.size() >= kComparedBytes;
  const std::string_view stem = is_long ? start.text.substr(0, kComparedBytes - domain_bytes) : "";
  const auto known = index_.find({start.thread, start.domain, is_long ? stem : start.text});
  if (known != index_.end()) return known->second;

  const std::size_t bytes = start.text.size() + stem.size();
  if (ranges_.size() >= kMaxRanges || bytes > kMaxNameBytes - name_bytes_ || full())
    return std::nullopt;
  name_bytes_ += bytes;
  ranges_.push_back({.thread = start.thread,
                     .domain = start.domain,
                     .name = std::string(start.text),
                     .stem = std::string(stem)});
  const Range& range = ranges_.back();
  const Key key{range.thread, range.domain, is_long ? range.stem : range.name};
  return index_[key] = static_cast<std::uint32_t>(ranges_.size() - 1);
}

std::string Ranges::hold_name(const Range& range, std::string_view name) {
  if (range.stem.empty() || name.size() > kMaxNameBytes - name_bytes_) return "";
  name_bytes_ += name.size();
  return std::string(name);
}

std::string Ranges::release_name(std::string held) {
  name_bytes_ -= held.size();
  return held;
}

bool Ranges::add_duration(Range& range, trace::Nanoseconds duration) {
  Durations& durations = range.durations;
  if (full() && durations.count() > 0 && !durations.has_room_for(duration)) return false;
  statistics_bytes_ -= durations.heap_bytes();
  durations.add(duration);
  statistics_bytes_ += durations.heap_bytes();
  return true;
}

// Null if there is no room for durations from `min` to `max`. Otherwise the tally is taken out of
// the byte count, and the caller adds it again after the update.
Tally* Ranges::begin_update(Tallies& tallies, Operation operation, bool timed,
                            trace::Nanoseconds min, trace::Nanoseconds max) {
  const auto entry = tallies.find(operation);
  if (entry == tallies.end()) return full() ? nullptr : &tallies[operation];
  const Durations& durations = entry->second.durations;
  if (full() && timed && !(durations.has_room_for(min) && durations.has_room_for(max)))
    return nullptr;
  statistics_bytes_ -= bytes_of(entry->second);
  return &entry->second;
}

bool Ranges::add_work(Tallies& tallies, const Sample& sample) {
  Tally* sum =
      begin_update(tallies, sample.operation, sample.timed, sample.duration, sample.duration);
  if (sum == nullptr) return false;
  sum->add(sample);
  statistics_bytes_ += bytes_of(*sum);
  return true;
}

std::uint64_t Ranges::merge_work(const Tallies& from, Tallies& to) {
  std::uint64_t refused = 0;
  for (const auto& [operation, tally] : from) {
    const Durations& more = tally.durations;
    if (Tally* sum = begin_update(to, operation, more.count() > 0, more.min(), more.max())) {
      sum->merge(tally);
      statistics_bytes_ += bytes_of(*sum);
    } else {
      refused += tally.operations();
    }
  }
  return refused;
}

std::uint64_t Ranges::move_work(Tallies& from, Tallies& to) {
  to.merge(from);  // leaves those that `to` has already
  const std::uint64_t refused = merge_work(from, to);
  discard_work(from);
  return refused;
}

void Ranges::discard_work(Tallies& from) {
  for (const auto& [operation, tally] : from) statistics_bytes_ -= bytes_of(tally);
  from.clear();
}

}  // namespace gprof_lite::analysis::nvtx
