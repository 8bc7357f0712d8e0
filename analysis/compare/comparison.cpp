#include "analysis/compare/comparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/text.h"

namespace gprof_lite::analysis::compare {
namespace {

constexpr double kDefaultThreshold = 5;

using Processes = std::vector<const Process*>;

Processes all_of(const Side& side) {
  Processes processes;
  for (const Process& process : side.processes) processes.push_back(&process);
  return processes;
}

std::size_t workers_in(const Side& side) {
  return static_cast<std::size_t>(std::ranges::count_if(side.processes, &Process::used_a_gpu));
}

std::map<std::uint32_t, Processes> by_rank(const Side& side) {
  std::map<std::uint32_t, Processes> ranks;
  for (const Process& process : side.processes) {
    if (process.rank) ranks[*process.rank].push_back(&process);
  }
  return ranks;
}

// Ranks do like work. Any other process that was added is simply more of it.
bool is_scaled(const Side& base, const Side& now) {
  const std::size_t before = by_rank(base).size();
  const std::size_t after = by_rank(now).size();
  return before > 0 && after > 0 && before != after;
}

// One slow rank holds up the job, and is lost in the sum of many.
void add_slow_ranks(const Side& base, const Side& now, const Selection& selection,
                    Comparison& comparison) {
  const auto before = by_rank(base);
  const auto after = by_rank(now);
  if (before.size() < 2 || before.size() != after.size()) return;
  std::set<Key> known;
  for (const Entry& row : comparison.rows) {
    if (row.regression) known.insert({row.kind, row.name, row.domain});
  }
  for (const auto& [rank, processes] : after) {
    if (!before.contains(rank)) continue;
    Entries own =
        pair_rows(Pool(before.at(rank)), Pool(processes), comparison.threshold / 100, selection);
    for (Entry& row : own.rows) {
      if (!row.regression || known.contains({row.kind, row.name, row.domain})) continue;
      row.rank = rank;
      comparison.rows.push_back(std::move(row));
    }
  }
}

// Copies and ranges alone say nothing of a program that has kernels.
bool have_work_in_common(const std::vector<Entry>& rows) {
  const bool has_kernels = std::ranges::count(rows, Kind::kernel, &Entry::kind) > 0;
  return std::ranges::any_of(rows, [&](const Entry& row) {
    return row.change() && (row.kind == Kind::kernel || !has_kernels);
  });
}

std::string why_incomparable(const Side& base, const Side& now, const Selection& selection) {
  if (workers_in(now) == 0) return "This run has no GPU work.";
  if (workers_in(base) == 0) return "The baseline has no GPU work.";
  if (selection.trim.filters()) return "No kernel that matches --filter has a time on both sides.";
  return "No kernel has a time on both sides. If the baseline is of another program, or the "
         "kernels were renamed, save a new one.";
}

// Empty if nothing is.
std::string what_is_missing(const Side& side) {
  if (!side.complete) return "is incomplete";
  const int status = side.exit_status.value_or(0);
  return status != 0 ? fmt::format("ended with status {}", status) : "";
}

void add_warnings(const Side& base, const Side& now, const Selection& selection,
                  Comparison& comparison) {
  const auto warn = [&](bool holds, Warning warning) {
    warning.makes_incomplete = false;
    if (holds) comparison.warnings.push_back(std::move(warning));
  };
  warn(
      !base.cards.empty() && !now.cards.empty() && base.cards != now.cards,
      {"cards_differ", fmt::format("The cards differ: the baseline ran on {}, and this run on {}.",
                                   fmt::join(base.cards, " and "), fmt::join(now.cards, " and "))});
  warn(!what_is_missing(base).empty(),
       {"baseline_incomplete",
        fmt::format("The baseline {}, so work that it missed looks new.", what_is_missing(base))});
  warn(!what_is_missing(now).empty(),
       {"run_incomplete", fmt::format("This run {}, so work that it missed looks like a gain.",
                                      what_is_missing(now))});
  warn(base.replayed != now.replayed,
       {"one_side_replayed",
        fmt::format("Only {} read counters. A replayed kernel's time is about 1 us longer, and its "
                    "run has no ranges. Give both the same options.",
                    base.replayed ? "the baseline" : "this run")});
  warn(comparison.comparable && (workers_in(base) != workers_in(now) || is_scaled(base, now)),
       {"processes_differ",
        fmt::format("The processes that used a GPU number {} in the baseline and {} in this run{}.",
                    workers_in(base), workers_in(now),
                    is_scaled(base, now)
                        ? ", so the baseline's figures are scaled to this run's ranks"
                        : "")});
  const auto unknown = std::ranges::count(comparison.rows, Verdict::unknown, &Entry::verdict);
  warn(unknown > 0,
       {"baseline_trimmed",
        fmt::format(
            "The baseline was saved with --top or --filter, which leaves {} unjudged. Save it "
            "without them.",
            counted(static_cast<std::uint64_t>(unknown), "row"))});
  warn(comparison.comparable &&
           std::ranges::all_of(comparison.rows,
                               [](const Entry& row) { return row.verdict == Verdict::too_noisy; }),
       {"all_too_noisy",
        fmt::format("No time is steady enough to show a change of {:g}%, so only calls, bytes and "
                    "larger changes were checked. Repeat the work more often in each run.",
                    comparison.threshold)});
  warn(!comparison.comparable, {"nothing_compared", why_incomparable(base, now, selection)});
}

auto place_of(const Entry& row) {
  const auto time = [](const std::optional<Figures>& side) {
    return side ? static_cast<double>(side->total) : 0.0;
  };
  return std::tuple(!row.regression, row.changed() ? Verdict::gone : row.verdict,
                    row.kind > Kind::copy, -std::abs(time(row.now) - time(row.base)), row.kind,
                    std::string_view(row.name), std::string_view(row.domain), row.rank);
}

}  // namespace

std::size_t Comparison::regressions() const {
  // A total only repeats its rows, unless none of those is to blame.
  auto count = std::ranges::count_if(rows, &Entry::regression);
  if (count == 0) count = std::ranges::count_if(totals, &Entry::regression);
  return static_cast<std::size_t>(count);
}

Comparison compare(const std::string& baseline, const Side& base, const Side& now,
                   std::optional<double> fail_above, const Selection& selection) {
  Comparison comparison{baseline, fail_above.value_or(kDefaultThreshold), fail_above.has_value()};
  Pool before(all_of(base));
  if (is_scaled(base, now)) {
    const double factor =
        static_cast<double>(by_rank(now).size()) / static_cast<double>(by_rank(base).size());
    for (auto& [key, row] : before.rows) row.scale(factor);
  }
  Entries entries = pair_rows(before, Pool(all_of(now)), comparison.threshold / 100, selection);
  comparison.rows = std::move(entries.rows);
  comparison.totals = std::move(entries.totals);
  comparison.comparable = have_work_in_common(comparison.rows);
  add_slow_ranks(base, now, selection, comparison);
  std::ranges::sort(comparison.rows, {}, place_of);
  add_warnings(base, now, selection, comparison);
  return comparison;
}

}  // namespace gprof_lite::analysis::compare
