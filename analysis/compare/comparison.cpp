#include "analysis/compare/comparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analysis/compare/peak_memory.h"
#include "analysis/compare/step_row.h"
#include "base/text.h"

namespace gprof_lite::analysis::compare {
namespace {

constexpr double kDefaultThreshold = 5;

using Processes = std::vector<const Process*>;

Processes all_processes(const ComparedRun& run) {
  Processes processes;
  for (const Process& process : run.processes) processes.push_back(&process);
  return processes;
}

std::size_t gpu_process_count(const ComparedRun& run) {
  return static_cast<std::size_t>(std::ranges::count_if(run.processes, &Process::used_a_gpu));
}

std::map<std::uint32_t, Processes> by_rank(const ComparedRun& run) {
  std::map<std::uint32_t, Processes> ranks;
  for (const Process& process : run.processes) {
    if (process.rank) ranks[*process.rank].push_back(&process);
  }
  return ranks;
}

// What the baseline is multiplied by. Ranks do similar work, so a different number of them is
// corrected for. Any other added process is simply more work.
double rank_ratio(const ComparedRun& base, const ComparedRun& now) {
  const std::size_t before = by_rank(base).size();
  const std::size_t after = by_rank(now).size();
  return before > 0 && after > 0 ? to_double(after) / to_double(before) : 1;
}

double step_count(const ComparedRun& run) {
  double count = 0;
  for (const Process& process : run.processes)
    count += process.steps ? to_double(process.steps->count) : 0;
  return count;
}

// Reports of the steps alone may also differ in how many they set aside as warm-up.
double work_ratio(const ComparedRun& base, const ComparedRun& now) {
  return base.is_steady && now.is_steady ? step_count(now) / step_count(base)
                                         : rank_ratio(base, now);
}

MergedRows scaled_rows(const Processes& processes, double ratio) {
  MergedRows merged(processes);
  if (ratio != 1) {
    for (auto& [key, row] : merged.rows) row.scale(ratio);
  }
  return merged;
}

// How often bursts catch a row is chance, and so is whether they catch it at all. What is left to
// compare is the time of a call, in the rows that both runs have often enough.
Entries pair_runs(const ComparedRun& base, const ComparedRun& now, MergedRows before,
                  MergedRows after, double threshold, const Selection& selection) {
  if (base.is_sampled || now.is_sampled) {
    constexpr std::uint64_t kMinCalls = 10;
    const auto is_rare = [&](const auto& row) {
      return std::ranges::any_of(std::array{&before, &after}, [&](const MergedRows* side) {
        const auto found = side->rows.find(row.first);
        return found == side->rows.end() || found->second.calls < kMinCalls;
      });
    };
    std::erase_if(before.rows, is_rare);
    std::erase_if(after.rows, is_rare);
    for (auto& [key, row] : before.rows)
      row.scale(to_double(after.rows.at(key).operations()) / to_double(row.operations()));
  }
  return pair_rows(before, after, threshold / 100, selection);
}

// One slow rank holds up the job, but would not show in the sum over many ranks.
void add_slow_ranks(const ComparedRun& base, const ComparedRun& now, const Selection& selection,
                    Comparison& comparison) {
  const auto before = by_rank(base);
  const auto after = by_rank(now);
  if (before.size() < 2 || before.size() != after.size()) return;
  std::set<Key> known;
  for (const Entry& row : comparison.rows) {
    if (row.regression) known.insert({row.kind, row.name, row.domain});
  }
  const double ratio = work_ratio(base, now);
  for (const auto& [rank, processes] : after) {
    if (!before.contains(rank)) continue;
    Entries of_rank = pair_runs(base, now, scaled_rows(before.at(rank), ratio),
                                MergedRows(processes), comparison.threshold, selection);
    for (Entry& row : of_rank.rows) {
      if (!row.regression || known.contains({row.kind, row.name, row.domain})) continue;
      row.rank = rank;
      comparison.rows.push_back(std::move(row));
    }
  }
}

// If a program has kernels, matching copies and ranges alone are not enough.
bool have_work_in_common(const std::vector<Entry>& rows) {
  const bool has_kernels = std::ranges::count(rows, Kind::kernel, &Entry::kind) > 0;
  return std::ranges::any_of(rows, [&](const Entry& row) {
    return row.change() && (row.kind == Kind::kernel || !has_kernels);
  });
}

std::string why_incomparable(const ComparedRun& base, const ComparedRun& now,
                             const Selection& selection) {
  if (gpu_process_count(now) == 0) return "This run has no GPU work.";
  if (gpu_process_count(base) == 0) return "The baseline has no GPU work.";
  if (base.is_sampled || now.is_sampled) return "No kernel has ten traced calls on both sides.";
  if (selection.trim.filters()) return "No kernel that matches --filter has a time on both sides.";
  return "No kernel has a time on both sides. If the baseline is of another program, or the "
         "kernels were renamed, save a new one.";
}

void add_warnings(const ComparedRun& base, const ComparedRun& now, const Selection& selection,
                  Comparison& comparison) {
  const auto warn = [&](std::string_view code, bool applies, std::string message) {
    if (applies) comparison.warnings.push_back({code, std::move(message), false});
  };
  warn("cards_differ",
       !base.gpu_models.empty() && !now.gpu_models.empty() && base.gpu_models != now.gpu_models,
       fmt::format("The GPUs differ: the baseline ran on {}, and this run on {}.",
                   fmt::join(base.gpu_models, " and "), fmt::join(now.gpu_models, " and ")));
  warn("baseline_incomplete", !base.incomplete_reason().empty(),
       fmt::format("The baseline {}, so work that it missed looks new.", base.incomplete_reason()));
  warn("run_incomplete", !now.incomplete_reason().empty(),
       fmt::format("This run {}, so work that it missed looks like a gain.",
                   now.incomplete_reason()));
  warn("one_side_replayed", base.replayed != now.replayed,
       fmt::format("Only {} read counters. A replayed kernel's time is about 1 us longer, and its "
                   "run has no ranges. Give both the same options.",
                   base.replayed ? "the baseline" : "this run"));
  warn("sampled_comparison", base.is_sampled || now.is_sampled,
       "A run is sampled, so only the time of a call is compared, in the rows that have ten calls "
       "on both sides. The baseline is scaled to this run's calls. New work, and more calls, are "
       "not found; a kernel whose calls vary in size may differ by which of them were traced.");
  const auto has_sites = [](const ComparedRun& run) {
    return std::ranges::any_of(run.processes,
                               [](const Process& each) { return !each.sites.empty(); });
  };
  warn("one_side_has_stacks", has_sites(base) != has_sites(now),
       fmt::format("Only {} has all its call sites, so no lines are compared. Give both --stacks.",
                   has_sites(base) ? "the baseline" : "this run"));
  const bool scaled = rank_ratio(base, now) != 1;
  warn("processes_differ",
       comparison.comparable && (gpu_process_count(base) != gpu_process_count(now) || scaled),
       fmt::format(
           "The number of processes that used a GPU is {} in the baseline and {} in this run{}.",
           gpu_process_count(base), gpu_process_count(now),
           scaled ? ", so the baseline's figures are scaled to this run's ranks" : ""));
  const auto unknown = std::ranges::count(comparison.rows, Verdict::unknown, &Entry::verdict);
  warn("baseline_lacks_keys", !base.missing_keys.empty(),
       fmt::format("The baseline lacks keys that gprof-lite writes ({}), so the comparison goes "
                   "without them. Save it again, and keep it whole.",
                   fmt::join(base.missing_keys, ", ")));
  warn("baseline_trimmed", unknown > 0 && !base.missing_keys.contains("nvtx_ranges"),
       fmt::format(
           "The baseline was saved with --top or --filter, so {} could not be compared. Save it "
           "without them.",
           counted(static_cast<std::uint64_t>(unknown), "row")));
  const auto too_noisy = std::ranges::count(comparison.rows, Verdict::too_noisy, &Entry::verdict);
  warn("all_too_noisy", comparison.comparable && too_noisy == std::ssize(comparison.rows),
       fmt::format("No time is steady enough to show a change of {:g}%, so only calls, bytes and "
                   "larger changes were checked. {}",
                   comparison.threshold,
                   comparison.baseline_runs > 0
                       ? "More baselines narrow the noise of the step: save them with --repeat."
                       : "A larger --fail-above, or longer kernels, would tell more."));
  warn("nothing_compared", !comparison.comparable, why_incomparable(base, now, selection));
}

void call_it_noise(Entry& row) {
  row.regression = false;
  row.verdict = Verdict::too_noisy;
  if (row.noise) row.noise = std::max(*row.noise, std::abs(row.change().value_or(0)));
}

// The calls of a row that is not in every step depend on which steps were kept.
void excuse_occasional_rows(std::vector<Entry>& rows, double steps, double threshold) {
  for (Entry& row : rows) {
    if (!row.regression || !row.now) continue;
    const double in_a_step = to_double(row.now->operations()) / steps;
    const bool is_in_every_step =
        std::abs(in_a_step - std::round(in_a_step)) < 0.03 * std::min(in_a_step, 5.0);
    const bool is_slower =
        row.base && row.verdict == Verdict::slower &&
        to_double(row.now->total) * to_double(row.base->calls) >
            (1 + threshold) * to_double(row.base->total) * to_double(row.now->calls);
    if (!is_in_every_step && !is_slower) call_it_noise(row);
  }
}

Comparison compare_rows(const ComparedRun& base, const ComparedRun& now, double threshold,
                        const Selection& selection) {
  Comparison comparison{base.name, threshold};
  Entries entries = pair_runs(base, now, scaled_rows(all_processes(base), work_ratio(base, now)),
                              MergedRows(all_processes(now)), threshold, selection);
  comparison.rows = std::move(entries.rows);
  comparison.totals = std::move(entries.totals);
  comparison.comparable = have_work_in_common(comparison.rows);
  add_slow_ranks(base, now, selection, comparison);
  if (base.is_steady && now.is_steady && step_count(base) != step_count(now))
    excuse_occasional_rows(comparison.rows, step_count(now), threshold / 100);
  return comparison;
}

// Of those that could be compared, if any, the one with the median time in kernels.
std::size_t middle_of(std::span<const Comparison> comparisons) {
  std::multimap<double, std::size_t> by_time;
  for (std::size_t index = 0; index < comparisons.size(); ++index) {
    if (!comparisons[index].comparable) continue;
    const std::optional<RowStatistics>& kernels =
        comparisons[index].totals.empty() ? std::nullopt : comparisons[index].totals[0].base;
    by_time.emplace(kernels ? to_double(kernels->total) : 0, index);
  }
  return by_time.empty() ? 0 : std::next(by_time.begin(), std::ssize(by_time) / 2)->second;
}

// What another baseline does not show as a regression is noise between runs.
void keep_confirmed(std::vector<Entry>& rows, const std::vector<Entry>& others) {
  std::set<Key> confirmed;
  for (const Entry& row : others) {
    if (row.regression || row.verdict == Verdict::unknown)
      confirmed.insert({row.kind, row.name, row.domain});
  }
  for (Entry& row : rows) {
    if (row.regression && !confirmed.contains({row.kind, row.name, row.domain})) call_it_noise(row);
  }
}

auto sort_key(const Entry& row) {
  const auto time = [](const std::optional<RowStatistics>& run) {
    return run ? to_double(run->total) : 0;
  };
  return std::tuple(!row.regression, row.changed() ? Verdict::gone : row.verdict,
                    row.kind > Kind::copy, -std::abs(time(row.now) - time(row.base)), row.kind,
                    std::string_view(row.name), std::string_view(row.domain), row.rank);
}

}  // namespace

std::size_t Comparison::regressions() const {
  // A total or the step only repeats the rows, so it counts only if none is a regression.
  auto count = std::ranges::count_if(rows, &Entry::regression);
  if (count == 0) count = std::ranges::count_if(totals, &Entry::regression);
  if (count == 0 && step && step->regression) count = 1;
  if (memory && memory->regression() != nullptr) ++count;
  return static_cast<std::size_t>(count);
}

Comparison compare(std::span<const ComparedRun> baselines, const ComparedRun& now,
                   std::optional<double> fail_above, const Selection& selection) {
  const double threshold = fail_above.value_or(kDefaultThreshold);
  std::vector<Comparison> with_each;
  for (const ComparedRun& run : baselines)
    with_each.push_back(compare_rows(run, now, threshold, selection));
  const std::size_t middle = middle_of(with_each);
  const ComparedRun& base = baselines[middle];
  Comparison comparison = std::move(with_each[middle]);
  comparison.fails_on_regression = fail_above.has_value();
  std::vector<const ComparedRun*> related;
  for (std::size_t index = 0; index < baselines.size(); ++index) {
    const ComparedRun& other = baselines[index];
    const Comparison& second = with_each[index];
    comparison.baselines.push_back(other.name);
    if (index == middle || second.comparable) related.push_back(&other);
    if (index == middle) continue;
    if (!second.comparable) {
      comparison.warnings.push_back(
          {"baseline_unrelated",
           fmt::format("The baseline {} has no work in common with this run, and is left out.",
                       other.name),
           false});
      continue;
    }
    keep_confirmed(comparison.rows, second.rows);
    keep_confirmed(comparison.totals, second.totals);
  }
  add_step_row(related, now, selection, comparison);
  std::ranges::sort(comparison.rows, {}, sort_key);
  comparison.lines = slower_lines(base, now, work_ratio(base, now), threshold / 100);
  add_warnings(base, now, selection, comparison);
  add_peak_memory(related, now, selection, comparison);
  return comparison;
}

}  // namespace gprof_lite::analysis::compare
