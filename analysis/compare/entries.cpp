#include "analysis/compare/entries.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gprof_lite::analysis::compare {
namespace {

// Fewer repeats than this are not taken for the steps of a loop.
constexpr std::uint64_t kFewestSteps = 10;

std::optional<Figures> figures_in(const Rows& rows, const Key& key) {
  const auto found = rows.find(key);
  return found != rows.end() ? std::optional(found->second) : std::nullopt;
}

std::uint64_t operations_of(const std::optional<Figures>& row) {
  return row ? row->operations() : 0;
}

// By how many the calls have risen, if they have.
std::uint64_t extra_calls(const Entry& entry) {
  return operations_of(entry.now) - std::min(operations_of(entry.base), operations_of(entry.now));
}

Verdict verdict_on(const Figures& base, const Figures& now, TimeChange::Finding time,
                   double threshold) {
  const auto beyond = [threshold](std::uint64_t high, std::uint64_t low, std::uint64_t of) {
    return high > low && static_cast<double>(high - low) > threshold * static_cast<double>(of);
  };
  const std::uint64_t calls = base.operations();
  using Finding = TimeChange::Finding;
  // The first that holds: what is worse before what is better, and a cause before its effect.
  const std::pair<bool, Verdict> cases[] = {
      {beyond(now.bytes, base.bytes, base.bytes), Verdict::more_bytes},
      {time == Finding::slower, Verdict::slower},
      {beyond(now.operations(), calls, calls), Verdict::more_calls},
      {time == Finding::faster, Verdict::faster},
      {beyond(calls, now.operations(), calls), Verdict::fewer_calls},
      {beyond(base.bytes, now.bytes, base.bytes), Verdict::fewer_bytes},
      {time == Finding::too_noisy, Verdict::too_noisy},
      {true, Verdict::unchanged},
  };
  return std::ranges::find(cases, true, &std::pair<bool, Verdict>::first)->second;
}

void judge(Entry& entry, double threshold) {
  if (!entry.base || !entry.now) {
    entry.verdict = entry.now ? Verdict::added : Verdict::gone;
    return;
  }
  const TimeChange time = judge_time(*entry.base, *entry.now, threshold);
  entry.noise = time.noise;
  entry.verdict = verdict_on(*entry.base, *entry.now, time.finding, threshold);
  // What a range holds has rows of its own, and moving a range is no regression.
  entry.regression = entry.kind <= Kind::copy
                         ? entry.verdict <= Verdict::more_calls
                         : entry.kind == Kind::range && entry.verdict == Verdict::slower;
}

// The calls of each row that repeats as often as it did. One of these is the number of steps.
std::set<std::uint64_t> step_counts(const Rows& base, const Rows& now) {
  std::set<std::uint64_t> counts;
  for (const auto& [key, row] : now) {
    const auto before = base.find(key);
    if (!row.is_sum && row.operations() >= kFewestSteps && before != base.end() &&
        before->second.operations() == row.operations()) {
      counts.insert(row.operations());
    }
  }
  return counts;
}

// As when a solver takes a few more iterations.
bool rose_with_another(const Entry& row, const std::vector<Entry>& rows) {
  const auto share = [](const Entry& entry) {
    return static_cast<double>(extra_calls(entry)) /
           static_cast<double>(std::max<std::uint64_t>(operations_of(entry.base), 1));
  };
  return std::ranges::any_of(rows, [&](const Entry& other) {
    return &other != &row && other.kind <= Kind::range &&
           std::abs(share(other) - share(row)) < share(row) / 20;
  });
}

// One more launch a step can be a small share of a kernel's calls, and a new kernel has no share.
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
  const std::uint64_t in_all = after - std::min(before, after);
  for (Entry& row : rows) {
    const std::uint64_t extra = extra_calls(row);
    if (row.kind != kind || row.regression || extra < 2 || in_all < 2) continue;
    if (row.verdict == Verdict::added) {
      row.regression = true;
    } else if (row.base && !rose_with_another(row, rows) &&
               std::ranges::any_of(steps, [&](std::uint64_t count) {
                 return extra % count == 0 && in_all >= count;
               })) {
      row.verdict = Verdict::more_per_step;
      row.regression = true;
    }
  }
}

std::optional<Entry> total_of(const std::vector<Entry>& rows, Kind kind) {
  Entry total{kind, kind == Kind::kernel ? "All kernels" : "All copies"};
  // The noise of kernels that wait for their peers would hide a change in all the rest.
  const auto waits = [](const Entry& row) {
    const std::optional<Figures>& side = row.base ? row.base : row.now;
    return row.kind == Kind::kernel && side && side->pace == Pace::host;
  };
  const bool has_others =
      std::ranges::any_of(rows, [&](const Entry& row) { return row.kind == kind && !waits(row); });
  for (const Entry& row : rows) {
    if (row.kind != kind || row.verdict == Verdict::unknown) continue;
    if (has_others && waits(row)) {
      total.name = "All kernels but NCCL's";
      continue;
    }
    // Its deciles may have told more than its mean, which is all that a sum has.
    const double noise =
        row.noise && row.base ? *row.noise * static_cast<double>(row.base->total) : 0;
    for (const auto side : {&Entry::base, &Entry::now}) {
      std::optional<Figures> part = row.*side;
      if (!part) continue;
      if (noise > 0) part->fix_noise(noise);
      std::optional<Figures>& sum = total.*side;
      (sum ? *sum : sum.emplace()).add(*part);
    }
  }
  return total.base || total.now ? std::optional(total) : std::nullopt;
}

}  // namespace

std::optional<double> Entry::change() const {
  if (!base || !now || base->total == 0 || now->calls == 0) return std::nullopt;
  return (static_cast<double>(now->total) / static_cast<double>(base->total)) - 1;
}

Pool::Pool(std::span<const Process* const> processes) {
  for (const Process* process : processes) {
    for (const auto& [key, row] : process->rows) {
      if (row.operations() > 0) rows[key].pool(row);
    }
    symbols.insert(process->symbols.begin(), process->symbols.end());
    trimmed.insert(process->trimmed.begin(), process->trimmed.end());
  }
  std::erase_if(rows, [&](const auto& row) {
    const Key& key = row.first;
    return trimmed.contains(key.kind) &&
           std::ranges::any_of(processes, [&](const Process* process) {
             return process->trimmed.contains(key.kind) &&
                    (key.kind == Kind::range_work || !process->rows.contains(key));
           });
  });
}

Entries pair_rows(const Pool& base, const Pool& now, double threshold, const Selection& selection) {
  Entries entries;
  const auto add = [&](const Key& key, const Pool& home) {
    const bool as_symbol = key.kind == Kind::kernel && !selection.demangle;
    const std::string& name = as_symbol ? home.symbols.at(key.name) : key.name;
    if (!selection.trim.matches(name)) return;
    Entry& entry = entries.rows.emplace_back(Entry{
        key.kind, name, key.domain, {}, figures_in(base.rows, key), figures_in(now.rows, key)});
    judge(entry, threshold);
    // The filter has dropped the rows of what the range holds.
    if (key.kind == Kind::range_work && selection.trim.filters()) {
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
    judge(*total, threshold);
    // The first copies of a program that had none are measured against its kernels.
    if (!total->base && total->now && !entries.totals.empty()) {
      const std::optional<Figures>& kernels = entries.totals.front().base;
      total->regression = kernels && static_cast<double>(total->now->total) >
                                         threshold * static_cast<double>(kernels->total);
    }
    if (threshold < 1) find_extra_launches(entries.rows, kind, steps);
    entries.totals.push_back(std::move(*total));
  }
  return entries;
}

}  // namespace gprof_lite::analysis::compare
