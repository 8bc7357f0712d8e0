#include "analysis/summary/durations.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gprof_lite::analysis {
namespace {

// A bucket is at most 1/64 of its values wide, so its middle is within 0.8% of each.
constexpr unsigned kPrecisionBits = 6;
// The first few durations are often alike, and say little about the spread of the rest.
constexpr std::size_t kAlwaysSparse = 128;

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

void Durations::for_each_bucket(const auto& visit) const {
  for (unsigned index = 0; index < buckets_.size(); ++index) {
    if (is_sparse()) {
      visit(static_cast<unsigned>(buckets_[index]), std::uint64_t{1});
    } else if (buckets_[index] != 0) {
      visit(lowest_bucket_ + index, buckets_[index]);
    }
  }
}

void Durations::add(trace::Nanoseconds duration) {
  const unsigned bucket = bucket_of(duration);
  if (count_++ == 0) first_ = static_cast<double>(duration);
  total_ = saturating_add(total_, duration);
  min_ = std::min(min_, duration);
  max_ = std::max(max_, duration);
  const double offset = static_cast<double>(duration) - first_;
  offsets_ += offset;
  squared_offsets_ += offset * offset;
  // Below the lowest bucket, as in a sparse histogram, the difference wraps around.
  if (const unsigned index = bucket - lowest_bucket_; index < buckets_.size()) [[likely]] {
    ++buckets_[index];
  } else {
    make_room();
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
  make_room();
  other.for_each_bucket([this](unsigned bucket, auto more) { count_in_bucket(bucket, more); });
}

bool Durations::has_room_for(trace::Nanoseconds duration) const {
  if (is_sparse()) return buckets_.size() < buckets_.capacity();
  return bucket_of(duration) - lowest_bucket_ < buckets_.size();
}

bool Durations::has_room_for(const Durations& more) const {
  if (is_sparse()) return more.count_ <= buckets_.capacity() - buckets_.size();
  return more.count_ == 0 || (has_room_for(more.min_) && has_room_for(more.max_));
}

void Durations::make_room() {
  const unsigned lowest = bucket_of(min_);
  const std::size_t size = bucket_of(max_) - lowest + 1;
  if (!is_sparse()) {
    buckets_.insert(buckets_.begin(), lowest_bucket_ - lowest, 0);
    buckets_.resize(size);
  } else if (count_ > std::max(size, kAlwaysSparse)) {
    std::vector<std::uint64_t> counts(size);
    for (const std::uint64_t bucket : buckets_) ++counts[bucket - lowest];
    buckets_ = std::move(counts);
  } else {
    return;
  }
  lowest_bucket_ = lowest;
}

void Durations::count_in_bucket(unsigned bucket, std::uint64_t count) {
  if (is_sparse()) {
    buckets_.insert(std::ranges::upper_bound(buckets_, bucket), count, bucket);
  } else {
    buckets_[bucket - lowest_bucket_] += count;
  }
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
  unsigned found = 0;
  for_each_bucket([&](unsigned bucket, std::uint64_t count) {
    if (seen < rank) found = bucket;
    seen += count;
  });
  return std::clamp(middle_of(found), min_, max_);
}

std::vector<Durations::Bin> Durations::histogram(std::size_t max_bins) const {
  if (count_ == 0) return {};
  const unsigned lowest = bucket_of(min_);
  const unsigned highest = bucket_of(max_);
  const auto buckets_in_bin = static_cast<unsigned>((highest - lowest + max_bins) / max_bins);
  std::vector<Bin> bins;
  for (unsigned bucket = lowest; bucket <= highest; bucket += buckets_in_bin) {
    const trace::Nanoseconds lower = std::max(lower_bound_of(bucket), min_);
    if (!bins.empty()) bins.back().max = lower - 1;
    bins.push_back({lower, max_, 0});
  }
  for_each_bucket([&](unsigned bucket, std::uint64_t count) {
    bins[(bucket - lowest) / buckets_in_bin].count += count;
  });
  return bins;
}

}  // namespace gprof_lite::analysis
