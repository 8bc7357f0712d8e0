#include "analysis/summary/durations.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gprof_lite::analysis {
namespace {

// A bucket is at most 1/64 of its values wide, so its middle is within 0.8% of each.
constexpr unsigned kPrecisionBits = 6;

unsigned bucket_of(trace::Nanoseconds duration) {
  const auto shift = static_cast<unsigned>(std::bit_width(duration >> (kPrecisionBits + 1)));
  return (shift << kPrecisionBits) + static_cast<unsigned>(duration >> shift);
}

unsigned shift_of(unsigned bucket) { return std::max(bucket >> kPrecisionBits, 1U) - 1; }

trace::Nanoseconds lower_bound_of(unsigned bucket) {
  const unsigned shift = shift_of(bucket);
  return trace::Nanoseconds{bucket - (shift << kPrecisionBits)} << shift;
}

trace::Nanoseconds middle_of(unsigned bucket) {
  return lower_bound_of(bucket) + ((trace::Nanoseconds{1} << shift_of(bucket)) / 2);
}

}  // namespace

void Durations::add(trace::Nanoseconds duration) {
  const unsigned bucket = bucket_of(duration);
  if (count_++ == 0) {
    first_ = static_cast<double>(duration);
    lowest_bucket_ = bucket;
  }
  total_ = saturating_add(total_, duration);
  min_ = std::min(min_, duration);
  max_ = std::max(max_, duration);
  const double offset = static_cast<double>(duration) - first_;
  offsets_ += offset;
  squared_offsets_ += offset * offset;
  // Below the lowest bucket, the difference wraps around.
  if (const unsigned index = bucket - lowest_bucket_; index < buckets_.size()) [[likely]] {
    ++buckets_[index];
  } else {
    count_in_bucket(bucket, 1);
  }
}

void Durations::merge(const Durations& other) {
  if (other.count_ == 0) return;
  if (count_ == 0) {
    *this = other;
    return;
  }
  const double shift = other.first_ - first_;
  const auto count = static_cast<double>(other.count_);
  squared_offsets_ +=
      other.squared_offsets_ + (2 * shift * other.offsets_) + (count * shift * shift);
  offsets_ += other.offsets_ + (count * shift);
  count_ += other.count_;
  total_ = saturating_add(total_, other.total_);
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  count_in_bucket(bucket_of(other.min_), 0);
  count_in_bucket(bucket_of(other.max_), 0);
  auto bucket = buckets_.begin() + (other.lowest_bucket_ - lowest_bucket_);
  for (const std::uint64_t in_bucket : other.buckets_) *bucket++ += in_bucket;
}

bool Durations::has_room_for(trace::Nanoseconds duration) const {
  const unsigned bucket = bucket_of(duration);
  return bucket >= lowest_bucket_ && bucket - lowest_bucket_ < buckets_.size();
}

void Durations::count_in_bucket(unsigned bucket, std::uint64_t count) {
  if (bucket < lowest_bucket_) {
    buckets_.insert(buckets_.begin(), lowest_bucket_ - bucket, 0);
    lowest_bucket_ = bucket;
  }
  const std::size_t index = bucket - lowest_bucket_;
  if (index >= buckets_.size()) buckets_.resize(index + 1);
  buckets_[index] += count;
}

trace::Nanoseconds Durations::standard_deviation() const {
  const auto count = static_cast<double>(count_);
  const double mean_offset = offsets_ / count;
  const double variance = (squared_offsets_ / count) - (mean_offset * mean_offset);
  return static_cast<trace::Nanoseconds>(std::round(std::sqrt(std::max(variance, 0.0))));
}

trace::Nanoseconds Durations::percentile(unsigned percent) const {
  const std::uint64_t rank = ((count_ * percent) + 99) / 100;
  if (rank <= 1) return min_;
  if (rank >= count_) return max_;
  std::uint64_t seen = 0;
  unsigned bucket = lowest_bucket_;
  for (const std::uint64_t count : buckets_) {
    seen += count;
    if (seen >= rank) break;
    ++bucket;
  }
  return std::clamp(middle_of(bucket), min_, max_);
}

std::vector<Durations::Bin> Durations::histogram(std::size_t max_bins) const {
  const std::size_t buckets_in_bin = (buckets_.size() + max_bins - 1) / max_bins;
  std::vector<Bin> bins;
  for (unsigned index = 0; index < buckets_.size(); ++index) {
    if (index % buckets_in_bin == 0) {
      const trace::Nanoseconds lower = std::max(lower_bound_of(lowest_bucket_ + index), min_);
      if (!bins.empty()) bins.back().max = lower - 1;
      bins.push_back({lower, max_, 0});
    }
    bins.back().count += buckets_[index];
  }
  return bins;
}

}  // namespace gprof_lite::analysis
