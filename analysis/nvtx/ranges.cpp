#include "analysis/nvtx/ranges.h"

#include "analysis/names.h"

namespace gprof_lite::analysis::nvtx {
namespace {

std::size_t bytes_of(const Tally& tally) {
  return sizeof(Tallies::value_type) + Ranges::kMapNodeBytes + tally.durations.heap_bytes();
}

// nvprof treats two ranges as one when their domain and name agree for this many bytes.
constexpr std::size_t kComparedBytes = 253;

}  // namespace

std::optional<attribution::Limit> limit_on_new_range(std::size_t ranges, std::size_t name_bytes,
                                                     std::size_t statistics_bytes) {
  if (ranges >= attribution::kMaxRanges) return attribution::Limit::ranges;
  if (name_bytes > attribution::kMaxRangeNameBytes) return attribution::Limit::range_names;
  if (statistics_bytes >= attribution::kMaxStatisticsBytes) return attribution::Limit::statistics;
  return std::nullopt;
}

std::optional<std::uint32_t> Ranges::find_or_add(const trace::Marker& start,
                                                 std::string_view domain) {
  const std::size_t domain_bytes = or_unnamed(domain).size();
  const bool is_long =
      domain_bytes < kComparedBytes && domain_bytes + start.text.size() >= kComparedBytes;
  const std::string_view stem = is_long ? start.text.substr(0, kComparedBytes - domain_bytes) : "";
  const auto known = index_.find({start.thread, start.domain, is_long ? stem : start.text});
  if (known != index_.end()) return known->second;

  const std::size_t bytes = start.text.size() + stem.size();
  if (const auto limit =
          limit_on_new_range(ranges_.size(), name_bytes_ + bytes, statistics_bytes_)) {
    ++left_out_[*limit];
    return std::nullopt;
  }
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
  if (range.stem.empty() || name.size() > attribution::kMaxRangeNameBytes - name_bytes_) return "";
  name_bytes_ += name.size();
  return std::string(name);
}

std::string Ranges::release_name(std::string held) {
  name_bytes_ -= held.size();
  return held;
}

bool Ranges::add_duration(Range& range, trace::Nanoseconds duration) {
  Durations& durations = range.durations;
  if (full() && durations.count() > 0 && !durations.has_room_for(duration)) {
    ++left_out_[attribution::Limit::statistics];
    return false;
  }
  statistics_bytes_ -= durations.heap_bytes();
  durations.add(duration);
  statistics_bytes_ += durations.heap_bytes();
  return true;
}

// Changes an operation's tally and counts its memory. At the limit, only a change that `fits` an
// existing tally is made.
bool Ranges::update(Tallies& tallies, Operation operation, const auto& fits, const auto& change) {
  const auto entry = tallies.find(operation);
  const bool is_new = entry == tallies.end();
  if (full() && (is_new || !fits(entry->second.durations))) return false;
  Tally& tally = is_new ? tallies[operation] : entry->second;
  if (!is_new) statistics_bytes_ -= bytes_of(tally);
  change(tally);
  statistics_bytes_ += bytes_of(tally);
  return true;
}

bool Ranges::add_work(Tallies& tallies, const Sample& sample) {
  const auto fits = [&](const Durations& sum) {
    return !sample.timed || sum.has_room_for(sample.duration);
  };
  return update(tallies, sample.operation, fits, [&](Tally& sum) { sum.add(sample); });
}

std::uint64_t Ranges::merge_work(const Tallies& from, Tallies& to) {
  std::uint64_t refused = 0;
  for (const auto& entry : from) {
    const Tally& more = entry.second;
    const auto fits = [&](const Durations& sum) { return sum.has_room_for(more.durations); };
    if (!update(to, entry.first, fits, [&](Tally& sum) { sum.merge(more); }))
      refused += more.operations();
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
