#include "analysis/compare/entries.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gprof_lite::analysis::compare {
namespace {

// A row must repeat at least this often to count as the steps of a loop.
constexpr std::uint64_t kMinSteps = 10;

std::optional<RowStatistics> figures_in(const Rows& rows, const Key& key) {
  const auto found = rows.find(key);
  return found != rows.end() ? std::optional(found->second) : std::nullopt;
}

std::uint64_t operations_of(const std::optional<RowStatistics>& row) {
  return row ? row->operations() : 0;
}

// The increase in calls, or 0.
std::uint64_t extra_calls(const Entry& entry) {
  return operations_of(entry.now) - std::min(operations_of(entry.base), operations_of(entry.now));
}

Verdict choose_verdict(const RowStatistics& base, const RowStatistics& now, TimeChange::Result time,
                       double threshold) {
  const auto beyond = [threshold](std::uint64_t high, std::uint64_t low, std::uint64_t of) {
    return high > low && to_double(high - low) > threshold * to_double(of);
  };
  const std::uint64_t calls = base.operations();
  const bool has_bytes = !base.lacks_bytes && !now.lacks_bytes;
  using Result = TimeChange::Result;
  // The first match wins: regressions come before improvements, and a cause before its effect.
  const std::pair<bool, Verdict> cases[] = {
      {has_bytes && beyond(now.bytes, base.bytes, base.bytes), Verdict::more_bytes},
      {time == Result::slower, Verdict::slower},
      {beyond(now.operations(), calls, calls), Verdict::more_calls},
      {time == Result::faster, Verdict::faster},
      {beyond(calls, now.operations(), calls), Verdict::fewer_calls},
      {has_bytes && beyond(base.bytes, now.bytes, base.bytes), Verdict::fewer_bytes},
      {time == Result::too_noisy, Verdict::too_noisy},
      {true, Verdict::unchanged},
  };
  return std::ranges::find(cases, true, &std::pair<bool, Verdict>::first)->second;
}

void set_verdict(Entry& entry, double threshold) {
  if (!entry.base || !entry.now) {
    entry.verdict = entry.now ? Verdict::added : Verdict::gone;
    return;
  }
  const TimeChange time = compare_times(*entry.base, *entry.now, threshold);
  entry.noise = time.noise;
  entry.verdict = choose_verdict(*entry.base, *entry.now, time.result, threshold);
  // The GPU work in a range has rows of its own, and moving work between ranges is no regression.
  entry.regression = entry.kind <= Kind::copy
                         ? entry.verdict <= Verdict::more_calls
                         : entry.kind == Kind::range && entry.verdict == Verdict::slower;
}

// The call counts that are the same in both runs. One of these is the number of steps.
std::set<std::uint64_t> step_counts(const Rows& base, const Rows& now) {
  std::set<std::uint64_t> counts;
  for (const auto& [key, row] : now) {
    const auto before = base.find(key);
    if (!row.is_sum && row.operations() >= kMinSteps && before != base.end() &&
        before->second.operations() == row.operations()) {
      counts.insert(row.operations());
    }
  }
  return counts;
}

// Whether another row's calls rose by the same share, as when a solver takes a few more iterations.
bool rose_with_another(const Entry& row, const std::vector<Entry>& rows) {
  const auto share = [](const Entry& entry) {
    return to_double(extra_calls(entry)) /
           to_double(std::max<std::uint64_t>(operations_of(entry.base), 1));
  };
  return std::ranges::any_of(rows, [&](const Entry& other) {
    return &other != &row && other.kind <= Kind::range &&
           std::abs(share(other) - share(row)) < share(row) / 20;
  });
}

// One more launch per step can be a small share of a kernel's calls, and a new kernel has no share.
// Either counts as 100%, unless other rows have lost as many calls, as when a kernel is renamed.
void find_extra_launches(std::vector<Entry>& rows, Kind kind,
                         const std::set<std::uint64_t>& steps) {
  std::uint64_t before = 0;
  std::uint64_t after = 0;
  for (const Entry& row : rows) {
    if (row.kind != kind || row.verdict == Verdict::unknown) continue;
    before = saturating_add(before, operations_of(row.base));
    after = saturating_add(after, operations_of(row.now));
  }
  const std::uint64_t net_extra = after - std::min(before, after);
  for (Entry& row : rows) {
    const std::uint64_t extra = extra_calls(row);
    if (row.kind != kind || row.regression || extra < 2 || net_extra < 2) continue;
    if (row.verdict == Verdict::added) {
      row.regression = true;
    } else if (row.base && !rose_with_another(row, rows) &&
               std::ranges::any_of(steps, [&](std::uint64_t count) {
                 return extra % count == 0 && net_extra >= count;
               })) {
      row.verdict = Verdict::more_per_step;
      row.regression = true;
    }
  }
}

std::optional<Entry> total_of(const std::vector<Entry>& rows, Kind kind) {
  Entry total{kind, kind == Kind::kernel ? "All kernels" : "All copies"};
  // The noise of kernels that wait for their peers would hide a change in all the rest.
  const auto waits_for_peers = [](const Entry& row) {
    const std::optional<RowStatistics>& side = row.base ? row.base : row.now;
    return row.kind == Kind::kernel && side && side->bottleneck == Bottleneck::host;
  };
  const bool has_others = std::ranges::any_of(
      rows, [&](const Entry& row) { return row.kind == kind && !waits_for_peers(row); });
  for (const Entry& row : rows) {
    if (row.kind != kind || row.verdict == Verdict::unknown) continue;
    if (has_others && waits_for_peers(row)) {
      total.name = "All kernels but NCCL's";
      continue;
    }
    // A sum has only a mean, so keep the row's own noise, which its deciles may have narrowed.
    const double noise = row.noise && row.base ? *row.noise * to_double(row.base->total) : 0;
    for (const auto side : {&Entry::base, &Entry::now}) {
      std::optional<RowStatistics> part = row.*side;
      if (!part) continue;
      if (noise > 0) part->set_noise(noise);
      std::optional<RowStatistics>& sum = total.*side;
      (sum ? *sum : sum.emplace()).add(*part);
    }
  }
  return total.base || total.now ? std::optional(total) : std::nullopt;
}

}  // namespace

std::optional<double> Entry::change() const {
  if (kind == Kind::memory && base && now && base->bytes != 0)
    return (to_double(now->bytes) / to_double(base->bytes)) - 1;
  if (!base || !now || base->total == 0 || now->calls == 0) return std::nullopt;
  return (to_double(now->total) / to_double(base->total)) - 1;
}

MergedRows::MergedRows(std::span<const Process* const> processes) {
  for (const Process* process : processes) {
    for (const auto& [key, row] : process->rows) {
      if (row.operations() > 0) rows[key].merge(row);
    }
    symbols.insert(process->symbols.begin(), process->symbols.end());
    trimmed.insert(process->trimmed.begin(), process->trimmed.end());
  }
  std::erase_if(rows, [&](const auto& row) {
    const Key& key = row.first;
    return trimmed.contains(key.kind) &&
           std::ranges::any_of(processes, [&](const Process* process) {
             return process->trimmed.contains(key.kind) &&
                    (key.kind >= Kind::range_work || !process->rows.contains(key));
           });
  });
}

Entries pair_rows(const MergedRows& base, const MergedRows& now, double threshold,
                  const Selection& selection) {
  Entries entries;
  const auto add = [&](const Key& key, const MergedRows& source) {
    const bool as_symbol = key.kind == Kind::kernel && !selection.demangle;
    const std::string& name = as_symbol ? source.symbols.at(key.name) : key.name;
    if (!selection.trim.matches(name)) return;
    Entry& entry = entries.rows.emplace_back(Entry{
        key.kind, name, key.domain, {}, figures_in(base.rows, key), figures_in(now.rows, key)});
    set_verdict(entry, threshold);
    // The filter has dropped the rows of the range's kernels and copies, so this one counts.
    if (key.kind >= Kind::range_work && selection.trim.filters()) {
      entry.regression = entry.verdict <= Verdict::more_calls;
    }
    if (!entry.base && base.trimmed.contains(key.kind)) entry.verdict = Verdict::unknown;
  };
  for (const auto& [key, row] : now.rows) add(key, now);
  for (const auto& [key, row] : base.rows) {
    if (!now.rows.contains(key)) add(key, base);
  }
  const std::set<std::uint64_t> steps = step_counts(base.rows, now.rows);
  for (const Kind kind : {Kind::kernel, Kind::copy}) {
    std::optional<Entry> total = total_of(entries.rows, kind);
    if (!total) continue;
    set_verdict(*total, threshold);
    // If the baseline has no copies, the time of new ones is measured against its kernels' time.
    if (!total->base && total->now && !entries.totals.empty()) {
      const std::optional<RowStatistics>& kernels = entries.totals.front().base;
      total->regression =
          kernels && to_double(total->now->total) > threshold * to_double(kernels->total);
    }
    if (threshold < 1) find_extra_launches(entries.rows, kind, steps);
    entries.totals.push_back(std::move(*total));
  }
  return entries;
}

}  // namespace gprof_lite::analysis::compare
