#include "analysis/compare/noise.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gprof_lite::analysis::compare {
namespace {

constexpr double kStandardErrors = 3;
constexpr std::uint64_t kManyCalls = 10;
// So that at least three calls lie beyond the 99th percentile.
constexpr std::uint64_t kCallsForTail = 300;
// Deciles are the midpoints of histogram buckets of this relative width.
constexpr double kDecileResolution = 1.0 / 64;

struct NoiseFloor {
  double share;     // of each call's time
  double per_call;  // nanoseconds
  double one_off;   // nanoseconds, once for the row
};

// In the order of Bottleneck.
constexpr NoiseFloor kNoiseFloors[] = {
    // Clock changes and memory placement; a tick of the GPU's timer; a first call's cold caches.
    {0.02, 32, 5e3},
    // The same, but a small one's time also depends on whether the GPU was idle before it.
    {0.02, 200, 5e3},
    // The bus and the host's memory, or a peer, are shared; pages are touched for the first time.
    {0.75, 1e3, 1e6},
    // The scheduler and the CPU's clock; starting CUDA and loading libraries.
    {3, 1e3, 1e9},
};

NoiseFloor floor_of(const RowStatistics& row) {
  return kNoiseFloors[static_cast<int>(row.bottleneck)];
}

// The noise allowed for one call of the row that takes `time`.
double call_allowance(double time, const RowStatistics& row) {
  const NoiseFloor floor = floor_of(row);
  return ((floor.share + (row.page_faults / std::max(row.robust_total, 1.0))) * time) +
         floor.per_call;
}

// The minimum, the nine deciles and the maximum; empty unless the deciles cover most calls.
std::vector<double> quantiles_of(const RowStatistics& row) {
  std::vector<std::pair<trace::Nanoseconds, double>> points;  // with their weights
  double calls = 0;
  for (const RowStatistics::Part& part : row.parts) {
    calls += to_double(part.calls);
    for (const trace::Nanoseconds time : part.deciles)
      points.emplace_back(time, to_double(part.calls));
  }
  if (points.empty() || calls < 0.9 * to_double(row.calls)) return {};
  std::ranges::sort(points);
  std::vector<double> quantiles = {to_double(row.min)};
  double seen = 0;
  for (const auto& [time, weight] : points) {
    seen += weight;
    while (seen > (to_double(quantiles.size()) - 0.5) * calls) quantiles.push_back(to_double(time));
  }
  quantiles.push_back(to_double(row.max));
  return quantiles;
}

// One statistic of a call's time, in nanoseconds.
struct Statistic {
  double low;   // in the run that is assumed to be faster
  double high;  // in the other
  double noise;
};

// The mean comes first.
std::vector<Statistic> statistics_of(const RowStatistics& low, const RowStatistics& high) {
  const double low_calls = low.is_sum ? 1 : to_double(low.calls);
  const double high_calls = high.is_sum ? 1 : to_double(high.calls);
  const double error =
      std::hypot(std::sqrt(low.variance) / low_calls, std::sqrt(high.variance) / high_calls);
  std::vector<Statistic> all = {{low.robust_total / low_calls, high.robust_total / high_calls,
                                 (low.allowance / low_calls) + (kStandardErrors * error)}};
  if (low.is_sum) return all;

  // One kernel often runs on inputs of several sizes, and the mean has to treat that spread as
  // noise. Calls at the same quantile have the same size, so quantiles are compared too.
  const auto add_one_call = [&](trace::Nanoseconds RowStatistics::* call) {
    all.push_back({to_double(low.*call), to_double(high.*call),
                   call_allowance(to_double(low.*call), low) + floor_of(low).one_off});
  };
  add_one_call(&RowStatistics::min);
  // Among many calls, the slowest is usually one that was interrupted.
  if (std::max(low.calls, high.calls) < kManyCalls) add_one_call(&RowStatistics::max);
  // A few large calls, beyond the last decile, can be most of the time.
  if (low.p99 > 0 && high.p99 > 0) {
    const double slowest = to_double(std::max(low.max, low.p99));
    all.push_back({to_double(low.p99), to_double(high.p99),
                   slowest - to_double(low.p99) + call_allowance(slowest, low) +
                       (kDecileResolution * slowest) + floor_of(low).one_off});
  }
  const std::vector<double> lows = quantiles_of(low);
  const std::vector<double> highs = quantiles_of(high);
  for (std::size_t decile = 1; decile + 1 < std::min(lows.size(), highs.size()); ++decile) {
    // The share of calls below a given time is binomial.
    const double share = to_double(decile) / 10;
    const double margin =
        kStandardErrors * std::sqrt(share * (1 - share) * ((1 / low_calls) + (1 / high_calls)));
    const std::size_t upper = decile + static_cast<std::size_t>(std::ceil(margin * 10));
    if (upper >= lows.size()) continue;
    all.push_back({lows[decile], highs[decile],
                   lows[upper] - lows[decile] + call_allowance(lows[upper], low) +
                       (kDecileResolution * lows[upper])});
  }
  return all;
}

std::uint64_t scaled(std::uint64_t value, double factor) {
  const double product = std::round(to_double(value) * factor);
  return product < 0x1p64 ? static_cast<std::uint64_t>(product) : UINT64_MAX;
}

}  // namespace

std::optional<Deciles> deciles_of(const Durations& durations) {
  if (durations.count() < kManyCalls) return std::nullopt;
  Deciles deciles{};
  unsigned percent = 0;
  for (trace::Nanoseconds& decile : deciles) decile = durations.percentile(percent += 10);
  return deciles;
}

RowStatistics::RowStatistics(const ReportedRow& row, Bottleneck row_bottleneck,
                             trace::Nanoseconds all_page_faults)
    : RowTotals(row), bottleneck(row_bottleneck) {
  if (calls == 0) return;
  if (calls >= kCallsForTail) p99 = row.p99;
  if (row.deciles) parts.push_back({calls, *row.deciles});

  double count = to_double(calls);
  double mean = to_double(total) / count;
  double squares = count * to_double(row.deviation) * to_double(row.deviation);
  // A first or an interrupted call would swamp both the mean and the deviation.
  if (calls >= kManyCalls) {
    const double excess = to_double(max) - mean;
    squares = std::max(squares - (excess * excess * count / (count - 1)), 0.0);
    mean = std::max(mean - (excess / --count), 0.0);
  }
  robust_total = mean * to_double(calls);
  if (count > 1) {
    // Student's t over the normal quantile, to first order: few calls estimate the spread poorly.
    const double widening = 1 + (((kStandardErrors * kStandardErrors) + 1) / (4 * (count - 1)));
    variance = squares / (count - 1) / count * std::pow(widening * to_double(calls), 2);
  }
  // Any row may have waited for the page faults, most likely in its slowest call.
  page_faults = std::max(
      to_double(std::min(all_page_faults, total)) - (to_double(total) - robust_total), 0.0);
  allowance = (call_allowance(mean, *this) * to_double(calls)) +
              (calls < kManyCalls ? floor_of(*this).one_off : 0);
}

void RowStatistics::merge(const RowStatistics& other) {
  if (other.calls > 0) min = calls > 0 ? std::min(min, other.min) : other.min;
  max = std::max(max, other.max);
  if (other.p99 > 0) p99 = p99 > 0 ? std::min(p99, other.p99) : other.p99;
  calls = saturating_add(calls, other.calls);
  untimed = saturating_add(untimed, other.untimed);
  bytes = saturating_add(bytes, other.bytes);
  lacks_bytes = lacks_bytes || other.lacks_bytes;
  total = saturating_add(total, other.total);
  is_sum = is_sum || other.is_sum;
  robust_total += other.robust_total;
  variance += other.variance;
  allowance += other.allowance;
  page_faults += other.page_faults;
  bottleneck = other.bottleneck;
  parts.insert(parts.end(), other.parts.begin(), other.parts.end());
}

void RowStatistics::add(const RowStatistics& other) {
  merge(other);
  is_sum = true;
  parts.clear();
}

void RowStatistics::set_noise(double nanoseconds) {
  variance = 0;
  allowance = nanoseconds;
}

void RowStatistics::scale(double factor) {
  for (std::uint64_t* count : {&calls, &untimed, &bytes, &total}) *count = scaled(*count, factor);
  for (Part& part : parts) part.calls = scaled(part.calls, factor);
  for (double* time : {&robust_total, &allowance, &page_faults}) *time *= factor;
  variance *= factor * factor;
}

TimeChange compare_times(const RowStatistics& base, const RowStatistics& now, double threshold) {
  using enum TimeChange::Result;
  if (base.calls == 0 || now.calls == 0 || base.total == 0) return {};
  // Fewer and longer calls are no regression unless their total has grown.
  const double calls_ratio =
      base.is_sum ? 1 : to_double(now.operations()) / to_double(base.operations());
  const double change = (to_double(now.total) / to_double(base.total)) - 1;

  const bool rose = change >= 0;
  const std::vector<Statistic> all = rose ? statistics_of(base, now) : statistics_of(now, base);
  const auto before = [rose](const Statistic& one) {
    return std::max(rose ? one.low : one.high, 1.0);
  };
  const auto change_in = [&](const Statistic& one) {
    return ((rose ? one.high : one.low) * calls_ratio / before(one)) - 1;
  };
  const auto noise_of = [&](const Statistic& one) { return one.noise * calls_ratio / before(one); };

  if (std::abs(change) > threshold) {
    for (const Statistic& one : all) {
      const bool is_significant = one.high - one.low > one.noise;
      if (is_significant && (rose ? change_in(one) : -change_in(one)) > threshold) {
        // That statistic may have moved further than the total, whose change is shown beside this.
        const double moved = (one.high - one.low) * calls_ratio / before(one);
        return {rose ? slower : faster, noise_of(one) * std::min(1.0, std::abs(change) / moved)};
      }
    }
  }
  // The part of the change that is due to the slowest calls alone. They can fake or hide a change.
  const double outliers = std::abs(change - change_in(all.front()));
  if (std::abs(change) > threshold || outliers > threshold) {
    return {too_noisy, noise_of(all.front()) + outliers};
  }
  const double lowest = noise_of(std::ranges::min(all, {}, noise_of));
  return {lowest > threshold ? too_noisy : none, lowest};
}

}  // namespace gprof_lite::analysis::compare
