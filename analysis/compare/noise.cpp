#include "analysis/compare/noise.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gprof_lite::analysis::compare {
namespace {

constexpr double kStandardErrors = 3;
constexpr std::uint64_t kManyCalls = 10;
// So that at least three lie beyond the 99th percentile.
constexpr std::uint64_t kCallsForTail = 300;
// Each side's deciles are the middles of buckets that are this wide.
constexpr double kDecileResolution = 1.0 / 64;

struct Allowance {
  double share;     // of every call
  double per_call;  // nanoseconds
  double one_off;   // nanoseconds
};

// In the order of Pace.
constexpr Allowance kAllowances[] = {
    // Clock steps and where memory lies; a tick of the GPU's timer; a first call's cold caches.
    {0.02, 32, 5e3},
    // The bus and the host's memory, or a peer, are shared; first touches of pages.
    {0.75, 1e3, 1e6},
    // The scheduler and the CPU's clock; starting CUDA and loading libraries.
    {3, 1e3, 1e9},
};

const Allowance& allowance_for(Pace pace) { return kAllowances[static_cast<std::size_t>(pace)]; }

double real(std::uint64_t value) { return static_cast<double>(value); }

// What is allowed to one of the row's calls that takes this long.
double drift_of(double time, const Figures& row) {
  const Allowance& allowance = allowance_for(row.pace);
  return ((allowance.share + (row.page_faults / std::max(row.steady_total, 1.0))) * time) +
         allowance.per_call;
}

// The minimum, the nine deciles and the maximum; nothing unless most calls are in the parts.
std::vector<double> ladder_of(const Figures& row) {
  std::vector<std::pair<trace::Nanoseconds, double>> points;  // with their weights
  double calls = 0;
  for (const Figures::Part& part : row.parts) {
    calls += real(part.calls);
    for (const trace::Nanoseconds time : part.deciles) points.emplace_back(time, real(part.calls));
  }
  if (points.empty() || calls < 0.9 * real(row.calls)) return {};
  std::ranges::sort(points);
  std::vector<double> ladder = {real(row.min)};
  double seen = 0;
  for (const auto& [time, weight] : points) {
    seen += weight;
    while (seen > (real(ladder.size()) - 0.5) * calls) ladder.push_back(real(time));
  }
  ladder.push_back(real(row.max));
  return ladder;
}

// One statistic of a call's time, in nanoseconds.
struct Statistic {
  double low;   // on the side that is taken for the faster
  double high;  // on the other
  double noise;
};

// The mean comes first.
std::vector<Statistic> statistics_of(const Figures& low, const Figures& high) {
  const double low_calls = low.is_sum ? 1 : real(low.calls);
  const double high_calls = high.is_sum ? 1 : real(high.calls);
  const double error =
      std::hypot(std::sqrt(low.variance) / low_calls, std::sqrt(high.variance) / high_calls);
  std::vector<Statistic> all = {{low.steady_total / low_calls, high.steady_total / high_calls,
                                 (low.drift / low_calls) + (kStandardErrors * error)}};
  if (low.is_sum) return all;

  // One name often serves work of several sizes, whose spread the mean must take for noise. Calls
  // of the same rank are of the same size, so those are compared too.
  const auto add_one_call = [&](trace::Nanoseconds Figures::* call) {
    all.push_back({real(low.*call), real(high.*call),
                   drift_of(real(low.*call), low) + allowance_for(low.pace).one_off});
  };
  add_one_call(&Figures::min);
  // The slowest of many is one that was interrupted.
  if (std::max(low.calls, high.calls) < kManyCalls) add_one_call(&Figures::max);
  // A few large calls, beyond the last decile, can be most of the time.
  if (low.p99 > 0 && high.p99 > 0) {
    const double slowest = real(std::max(low.max, low.p99));
    all.push_back({real(low.p99), real(high.p99),
                   slowest - real(low.p99) + drift_of(slowest, low) +
                       (kDecileResolution * slowest) + allowance_for(low.pace).one_off});
  }
  const std::vector<double> lows = ladder_of(low);
  const std::vector<double> highs = ladder_of(high);
  for (std::size_t rung = 1; rung + 1 < std::min(lows.size(), highs.size()); ++rung) {
    // The share of calls below a given time is binomial.
    const double share = real(rung) / 10;
    const double slip =
        kStandardErrors * std::sqrt(share * (1 - share) * ((1 / low_calls) + (1 / high_calls)));
    const std::size_t reach = rung + static_cast<std::size_t>(std::ceil(slip * 10));
    if (reach >= lows.size()) continue;
    all.push_back({lows[rung], highs[rung],
                   lows[reach] - lows[rung] + drift_of(lows[reach], low) +
                       (kDecileResolution * lows[reach])});
  }
  return all;
}

std::uint64_t scaled(std::uint64_t value, double factor) {
  const double product = std::round(real(value) * factor);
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

Figures::Figures(const Measured& row, Pace row_pace, trace::Nanoseconds all_page_faults)
    : calls(row.calls), untimed(row.untimed), bytes(row.bytes), pace(row_pace) {
  if (calls == 0) return;
  total = row.total;
  min = row.min;
  max = row.max;
  if (calls >= kCallsForTail) p99 = row.p99;
  if (row.deciles) parts.push_back({calls, *row.deciles});

  double count = real(calls);
  double mean = real(total) / count;
  double squares = count * real(row.deviation) * real(row.deviation);
  // A first or an interrupted call would swamp both the mean and the deviation.
  if (calls >= kManyCalls) {
    const double excess = real(max) - mean;
    squares = std::max(squares - (excess * excess * count / (count - 1)), 0.0);
    mean = std::max(mean - (excess / --count), 0.0);
  }
  steady_total = mean * real(calls);
  if (count > 1) {
    // Student's t over the normal quantile, to first order: few calls tell their spread badly.
    const double widening = 1 + (((kStandardErrors * kStandardErrors) + 1) / (4 * (count - 1)));
    variance = squares / (count - 1) / count * std::pow(widening * real(calls), 2);
  }
  // Any row may be the one that waited, but its slowest call is likeliest to have.
  page_faults =
      std::max(real(std::min(all_page_faults, total)) - (real(total) - steady_total), 0.0);
  drift = (drift_of(mean, *this) * real(calls)) +
          (calls < kManyCalls ? allowance_for(pace).one_off : 0);
}

void Figures::pool(const Figures& other) {
  if (other.calls > 0) min = calls > 0 ? std::min(min, other.min) : other.min;
  max = std::max(max, other.max);
  if (other.p99 > 0) p99 = p99 > 0 ? std::min(p99, other.p99) : other.p99;
  calls = saturating_add(calls, other.calls);
  untimed = saturating_add(untimed, other.untimed);
  bytes = saturating_add(bytes, other.bytes);
  total = saturating_add(total, other.total);
  is_sum = is_sum || other.is_sum;
  steady_total += other.steady_total;
  variance += other.variance;
  drift += other.drift;
  page_faults += other.page_faults;
  pace = other.pace;
  parts.insert(parts.end(), other.parts.begin(), other.parts.end());
}

void Figures::add(const Figures& other) {
  pool(other);
  is_sum = true;
  parts.clear();
}

void Figures::fix_noise(double nanoseconds) {
  variance = 0;
  drift = nanoseconds;
}

void Figures::scale(double factor) {
  for (std::uint64_t* count : {&calls, &untimed, &bytes, &total}) *count = scaled(*count, factor);
  for (Part& part : parts) part.calls = scaled(part.calls, factor);
  for (double* time : {&steady_total, &drift, &page_faults}) *time *= factor;
  variance *= factor * factor;
}

TimeChange judge_time(const Figures& base, const Figures& now, double threshold) {
  using enum TimeChange::Finding;
  if (base.calls == 0 || now.calls == 0 || base.total == 0) return {};
  // Fewer and longer calls are no loss unless their total has grown.
  const double calls_ratio = base.is_sum ? 1 : real(now.operations()) / real(base.operations());
  const double change = (real(now.total) / real(base.total)) - 1;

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
      const bool is_real = one.high - one.low > one.noise;
      if (is_real && (rose ? change_in(one) : -change_in(one)) > threshold) {
        return {rose ? slower : faster, noise_of(one)};
      }
    }
  }
  // What the slowest calls alone account for. They may have made a change, or hidden one.
  const double outliers = std::abs(change - change_in(all.front()));
  if (std::abs(change) > threshold || outliers > threshold) {
    return {too_noisy, noise_of(all.front()) + outliers};
  }
  const double least = noise_of(std::ranges::min(all, {}, noise_of));
  return {least > threshold ? too_noisy : none, least};
}

}  // namespace gprof_lite::analysis::compare
