#include "analysis/compare/step_row.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gprof_lite::analysis::compare {
namespace {

constexpr std::string_view kStepName = "Wall time of a step";
// How far one unchanged run may be from another: a share of the step, or if that is more, the
// host's time for each launch that the GPU waits for.
constexpr double kRunAllowance = 0.15;
constexpr double kLaunchAllowance = 2'000;
constexpr double kMinRunAllowance = 0.05;

bool is_within(double left, double right, double ratio) {
  return left <= right * ratio && right <= left * ratio;
}

double median_of(std::vector<trace::Nanoseconds> times) {
  std::ranges::sort(times);
  return (to_double(times[times.size() / 2]) + to_double(times[(times.size() - 1) / 2])) / 2;
}

// Three standard errors of their time, as if the steps were normally distributed.
double sampling_error(const StepTimes& steps) {
  return 1.2 * to_double(saturating_sub(steps.p90, steps.p10)) / std::sqrt(to_double(steps.count));
}

std::optional<StepTimes> as_steps(const Rows& rows, const Key& range) {
  const auto found = rows.find(range);
  if (found == rows.end() || found->second.parts.size() != 1) return std::nullopt;
  const auto& [calls, deciles] = found->second.parts[0];
  return StepTimes{.count = calls,
                   .time = std::reduce(deciles.begin(), deciles.end()) / deciles.size(),
                   .p10 = deciles[0],
                   .p90 = deciles[8]};
}

// The NVTX ranges that are around the steps.
std::vector<Key> step_ranges(const Process& process) {
  std::vector<Key> ranges;
  for (const auto& [key, row] : process.rows) {
    const auto range = key.kind == Kind::range ? as_steps(process.rows, key) : std::nullopt;
    if (range && process.steps &&
        is_within(to_double(range->count), to_double(process.steps->count), 1.5) &&
        is_within(to_double(range->time), to_double(process.steps->time), 1.05)) {
      ranges.push_back(key);
    }
  }
  return ranges;
}

// Those of its slowest process. A report without steps may have a range around them.
std::optional<StepTimes> steps_of(const ComparedRun& run, std::span<const Key> ranges = {}) {
  std::optional<StepTimes> slowest;
  for (const Process& process : run.processes) {
    auto steps =
        process.steps || ranges.empty() ? process.steps : as_steps(process.rows, ranges[0]);
    if (steps && (!slowest || steps->time > slowest->time)) slowest = steps;
  }
  return slowest;
}

// Otherwise one side's loop is inside the other's.
bool are_one_loop(const StepTimes& base, const StepTimes& now) {
  return is_within(to_double(base.count), to_double(now.count), 1.5) ||
         is_within(to_double(base.operations), to_double(now.operations), 1.5);
}

RowStatistics as_row(double time) {
  RowStatistics row;
  row.calls = 1;
  row.total = row.min = row.max = static_cast<trace::Nanoseconds>(time);
  return row;
}

// The step times of one side's runs.
struct Runs {
  void add(const ComparedRun& run, const StepTimes& steps) {
    times.push_back(steps.time);
    std::ranges::copy(run.earlier_step_times, std::back_inserter(times));
    error = std::max(error, sampling_error(steps));
  }

  std::vector<trace::Nanoseconds> times;
  double error = 0;
};

Entry step_entry(const Runs& base, const Runs& now, const StepTimes& steps, double threshold) {
  const double before = std::max(median_of(base.times), 1.0);
  const double after = median_of(now.times);
  const auto [fastest, slowest] = std::ranges::minmax(base.times);
  const double launches =
      std::min(to_double(steps.idle), kLaunchAllowance * to_double(steps.operations));
  const double of_one_run =
      std::max({kRunAllowance * before, launches, std::hypot(base.error, now.error)});
  const double margin =
      std::max(of_one_run / to_double(base.times.size()), kMinRunAllowance * before);
  const double spread = std::abs(to_double(after >= before ? slowest : fastest) - before);

  Entry entry{Kind::step,    std::string(kStepName),    "", {}, as_row(before),
              as_row(after), (spread + margin) / before};
  const double change = std::abs(after - before) / before;
  if (change > std::max(threshold, *entry.noise)) {
    entry.verdict = after > before ? Verdict::slower : Verdict::faster;
  } else if (*entry.noise > threshold) {
    entry.verdict = Verdict::too_noisy;
  }
  entry.regression = entry.verdict == Verdict::slower;
  return entry;
}

}  // namespace

void add_step_row(std::span<const ComparedRun* const> baselines, const ComparedRun& now,
                  const Selection& selection, Comparison& comparison) {
  const std::optional<StepTimes> steps = steps_of(now);
  if (!comparison.comparable || !selection.trim.matches(std::string(kStepName))) return;
  if (!steps) {
    if (std::ranges::any_of(baselines,
                            [](const ComparedRun* base) { return steps_of(*base).has_value(); }))
      comparison.notes.emplace_back(
          "The wall time of a step is not compared: the baseline has steps, and this run has "
          "none.");
    return;
  }
  std::vector<Key> ranges;
  for (const Process& process : now.processes)
    std::ranges::copy(step_ranges(process), std::back_inserter(ranges));

  Runs before;
  for (const ComparedRun* base : baselines) {
    const std::optional<StepTimes> found = steps_of(*base, ranges);
    if (found && are_one_loop(*found, *steps)) {
      before.add(*base, *found);
      continue;
    }
    comparison.notes.push_back(fmt::format(
        "The wall time of a step is not compared with {}, {}", base->name,
        base->has_looked_for_steps
            ? "whose main loop is not this run's. --brief shows each."
            : "which was saved without steps. Save it with -o, or with --json and --repeat."));
  }
  if (before.times.empty()) return;
  Runs after;
  after.add(now, *steps);
  const Entry step = step_entry(before, after, *steps, comparison.threshold / 100);
  comparison.baseline_runs = before.times.size();
  // A range around the step is as steady as the step is.
  for (Entry& row : comparison.rows) {
    if (row.verdict != Verdict::too_noisy ||
        std::ranges::count(ranges, Key{row.kind, row.name, row.domain}) == 0)
      continue;
    const double change = row.change().value_or(0);
    const bool agrees = (step.regression ? change : -change) > step.noise.value_or(0);
    if (step.changed() && agrees) {
      row.verdict = step.verdict;
      row.noise = step.noise;
      row.regression = step.regression;
    }
  }
  comparison.step = step;
}

}  // namespace gprof_lite::analysis::compare
