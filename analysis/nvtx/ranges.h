#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "analysis/attribution/limits.h"
#include "analysis/summary/tally.h"

namespace gprof_lite::analysis::nvtx {

using Tallies = std::map<Operation, Tally>;

// All the ranges that one thread started under one name in one domain.
struct Range {
  std::uint32_t thread;
  trace::NameId domain;
  std::string name;  // of the one that ended first, if their names differ after the stem
  std::string stem;  // all that nvprof compares of a long name; empty for a short one
  trace::Nanoseconds first_end = UINT64_MAX;
  Durations durations;
  Tallies work;
  Tallies inferred;  // the work of the backward() calls in it; see backward_callers.h
};

// The limit that keeps a new range out, if any. `name_bytes` includes its name.
std::optional<attribution::Limit> limit_on_new_range(std::size_t ranges, std::size_t name_bytes,
                                                     std::size_t statistics_bytes);

// The distinct ranges and their statistics, within limits. What does not fit is refused.
class Ranges {
 public:
  static constexpr std::size_t kMapNodeBytes = 72;  // its pointers and the allocator's overhead

  // Its index, or none if the range is new and there is no room.
  std::optional<std::uint32_t> find_or_add(const trace::Marker& start, std::string_view domain);
  Range& operator[](std::uint32_t index) { return ranges_[index]; }

  // A copy of a name that may become the range's, or nothing if there is no need or no room.
  std::string hold_name(const Range& range, std::string_view name);
  std::string release_name(std::string held);

  // Each returns false if it needed more memory and there was none.
  bool add_duration(Range& range, trace::Nanoseconds duration);
  bool add_work(Tallies& tallies, const Sample& sample);

  // These return the number of operations for which there was no room.
  std::uint64_t merge_work(const Tallies& from, Tallies& to);
  std::uint64_t move_work(Tallies& from, Tallies& to);
  void discard_work(Tallies& from);

  [[nodiscard]] const std::deque<Range>& all() const { return ranges_; }

  // The instances that find_or_add() and add_duration() refused.
  [[nodiscard]] const attribution::Losses& left_out() const { return left_out_; }

 private:
  struct Key {
    std::uint32_t thread;
    trace::NameId domain;
    std::string_view name;

    bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return std::hash<std::string_view>()(key.name) + (std::size_t{key.domain} << 32) + key.thread;
    }
  };

  [[nodiscard]] bool full() const { return statistics_bytes_ >= attribution::kMaxStatisticsBytes; }
  bool update(Tallies& tallies, Operation operation, const auto& fits, const auto& change);

  std::deque<Range> ranges_;
  std::unordered_map<Key, std::uint32_t, Hash> index_;
  std::size_t name_bytes_ = 0;
  std::size_t statistics_bytes_ = 0;
  attribution::Losses left_out_;
};

}  // namespace gprof_lite::analysis::nvtx
