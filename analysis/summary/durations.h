#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "trace/events.h"

namespace gprof_lite::analysis {

// Statistics of any number of durations, in memory that grows with their number or with their
// spread, whichever takes less.
// All but count() and total() need at least one duration.
class Durations {
 public:
  void add(trace::Nanoseconds duration);
  void merge(const Durations& other);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] trace::Nanoseconds total() const { return total_; }
  [[nodiscard]] trace::Nanoseconds min() const { return min_; }
  [[nodiscard]] trace::Nanoseconds max() const { return max_; }
  [[nodiscard]] trace::Nanoseconds average() const { return total_ / count_; }

  // Of the population, to the nearest nanosecond.
  [[nodiscard]] trace::Nanoseconds standard_deviation() const;

  // The smallest duration that `percent` of them do not exceed, within 1%.
  [[nodiscard]] trace::Nanoseconds percentile(unsigned percent) const;

  struct Bin {
    trace::Nanoseconds min;
    trace::Nanoseconds max;
    std::uint64_t count;
  };
  // From min() to max(), about evenly spaced on a logarithmic scale.
  [[nodiscard]] std::vector<Bin> histogram(std::size_t max_bins) const;

  [[nodiscard]] std::size_t heap_bytes() const { return buckets_.capacity() * sizeof(buckets_[0]); }
  // Whether adding it would take no more memory.
  [[nodiscard]] bool has_room_for(trace::Nanoseconds duration) const;
  [[nodiscard]] bool has_room_for(const Durations& more) const;

  // Passes all its state, to be saved or restored.
  void fields(auto&& visit) {
    visit(count_, total_, min_, max_, first_, offsets_, squared_offsets_, lowest_bucket_, buckets_);
  }

 private:
  static constexpr unsigned kSparse = 1U << 31;

  [[nodiscard]] bool is_sparse() const { return lowest_bucket_ == kSparse; }
  // Calls visit(bucket, count) in ascending order. A bucket may come several times.
  void for_each_bucket(const auto& visit) const;
  // After count_, min_ and max_ have been updated.
  void make_room();
  void count_in_bucket(unsigned bucket, std::uint64_t count);

  std::uint64_t count_ = 0;
  trace::Nanoseconds total_ = 0;
  trace::Nanoseconds min_ = UINT64_MAX;
  trace::Nanoseconds max_ = 0;
  // Sums of differences from the first duration, which stay precise when the spread is small.
  double first_ = 0;
  double offsets_ = 0;
  double squared_offsets_ = 0;
  // A histogram with 64 buckets for each power of two, from the lowest bucket in use. While it is
  // sparse, buckets_ is the sorted list of each duration's bucket instead.
  unsigned lowest_bucket_ = kSparse;
  std::vector<std::uint64_t> buckets_;
};

// Stops at the largest value, so that absurd input cannot wrap around to a plausible sum.
inline std::uint64_t saturating_add(std::uint64_t left, std::uint64_t right) {
  return left > UINT64_MAX - right ? UINT64_MAX : left + right;
}

inline std::uint64_t saturating_sub(std::uint64_t left, std::uint64_t right) {
  return left > right ? left - right : 0;
}

}  // namespace gprof_lite::analysis
