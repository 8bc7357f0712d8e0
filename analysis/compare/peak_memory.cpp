#include "analysis/compare/peak_memory.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace gprof_lite::analysis::compare {
namespace {

constexpr std::string_view kPeakName = "Peak GPU memory";
// A peak must change by more than this, whatever share of it that is.
constexpr std::uint64_t kMinPeakChange = std::uint64_t{1} << 20;

// In the order of MemoryDoubt.
constexpr std::string_view kDoubtTexts[] = {
    "was recorded without --memory, so a framework's pool counts as in use",
    "has a pool that counts as in use, whatever is inside it",
    "ran out of memory, so it needed more than its peak",
    "has memory figures that are not exact",
};

struct GpuPeak {
  std::optional<std::uint32_t> rank;
  std::uint32_t device = 0;
  const Peak* peak;

  [[nodiscard]] std::uint64_t bytes() const { return peak->bytes; }
};

bool has_peaks(const ComparedRun& run) {
  return std::ranges::any_of(run.processes,
                             [](const Process& each) { return each.peaks.has_value(); });
}

// By rank, and then from the highest down: pids and the numbers of GPUs change from run to run.
std::vector<GpuPeak> peaks_of(const ComparedRun& run) {
  static const Peak nothing_allocated;
  std::vector<GpuPeak> peaks;
  for (const Process& process : run.processes) {
    if (!process.peaks) continue;
    for (const auto& [device, peak] : *process.peaks)
      peaks.push_back({process.rank, device, &peak});
  }
  if (peaks.empty()) peaks.push_back({.peak = &nothing_allocated});
  std::ranges::sort(peaks, {}, [](const GpuPeak& each) {
    return std::tuple(each.rank, ~each.bytes(), each.device);
  });
  return peaks;
}

GpuPeak highest_of(const std::vector<GpuPeak>& peaks) {
  return std::ranges::max(peaks, {}, &GpuPeak::bytes);
}

RowStatistics as_bytes(const GpuPeak& peak) {
  RowStatistics row;
  row.bytes = peak.bytes();
  return row;
}

Entry peak_entry(const GpuPeak& base, const GpuPeak& now, double threshold) {
  const double change = to_double(now.bytes()) - to_double(base.bytes());
  const double least = std::max(threshold * to_double(base.bytes()), to_double(kMinPeakChange));
  Entry entry{Kind::memory, std::string(kPeakName), "", {}, as_bytes(base), as_bytes(now)};
  entry.regression = change > least;
  if (entry.regression) entry.verdict = Verdict::more_bytes;
  if (-change > least) entry.verdict = Verdict::fewer_bytes;
  return entry;
}

// The comparison with one baseline.
struct PeakResult {
  const ComparedRun* base;
  PeakMemory memory;
  std::vector<std::string> notes;

  void explain(const GpuPeak& before, const GpuPeak& after) {
    if (before.bytes() == 0 || !before.peak->sites.empty()) {
      memory.lines = larger_lines(*before.peak, *after.peak);
      return;
    }
    notes.push_back(fmt::format(
        "The lines that hold more memory are unknown: {} lacks some. Save it without --top and "
        "--filter.",
        base->name));
  }
};

PeakResult compare_peaks(const ComparedRun& base, const ComparedRun& now, double threshold) {
  const std::vector<GpuPeak> before = peaks_of(base);
  const std::vector<GpuPeak> after = peaks_of(now);
  PeakResult result{&base,
                    {base.name, peak_entry(highest_of(before), highest_of(after), threshold)}};
  if (result.memory.highest.regression) {
    result.explain(highest_of(before), highest_of(after));
    return result;
  }
  if (!std::ranges::equal(before, after, {}, &GpuPeak::rank, &GpuPeak::rank)) {
    if (before.size() > 1 || after.size() > 1) {
      result.notes.push_back(fmt::format(
          "Only the highest peak of GPU memory is compared: {} has peaks for other ranks, or for "
          "another number of processes or GPUs.",
          base.name));
    }
    return result;
  }
  // A GPU can grow unseen below the highest peak.
  std::multimap<std::uint64_t, std::size_t, std::greater<>> by_growth;
  for (std::size_t index = 0; index < after.size(); ++index) {
    if (peak_entry(before[index], after[index], threshold).regression)
      by_growth.emplace(after[index].bytes() - before[index].bytes(), index);
  }
  if (by_growth.empty()) return result;
  const std::size_t worst = by_growth.begin()->second;
  Entry& row = result.memory.lower.emplace(peak_entry(before[worst], after[worst], threshold));
  row.name = fmt::format("Peak memory of GPU {}", after[worst].device);
  row.rank = after[worst].rank;
  result.memory.lower_device = after[worst].device;
  result.explain(before[worst], after[worst]);
  return result;
}

// Empty if the two can be compared.
std::string why_peaks_differ_in_kind(const ComparedRun& base, const ComparedRun& now) {
  if (!has_peaks(base)) return "it has no memory figures. Save it from a run with --memory";
  const bool is_driver_only = base.memory_doubts.contains(MemoryDoubt::driver_only);
  if (is_driver_only == now.memory_doubts.contains(MemoryDoubt::driver_only)) return "";
  return fmt::format("only {} {}. Record both with --memory",
                     is_driver_only ? "the baseline" : "this run", kDoubtTexts[0]);
}

std::vector<std::string> doubts_of(const ComparedRun& run) {
  std::vector<std::string> doubts;
  doubts.reserve(run.memory_doubts.size());
  for (const MemoryDoubt doubt : run.memory_doubts)
    doubts.emplace_back(kDoubtTexts[static_cast<std::size_t>(doubt)]);
  if (std::ranges::any_of(run.processes,
                          [](const Process& each) { return each.used_a_gpu() && !each.peaks; }))
    doubts.emplace_back("has a process without memory figures");
  if (doubts.empty() && !run.incomplete_reason().empty()) doubts.push_back(run.incomplete_reason());
  return doubts;
}

// With a doubt about either run, growth still fails, but nothing else counts as a pass.
void add_doubts(const ComparedRun& run, std::string_view side, Entry& highest,
                std::vector<Warning>& warnings) {
  const std::vector<std::string> doubts = doubts_of(run);
  if (doubts.empty()) return;
  if (!highest.regression) highest.verdict = Verdict::unknown;
  warnings.push_back({"memory_uncertain",
                      fmt::format("The change in peak GPU memory is uncertain: {} {}.", side,
                                  fmt::join(doubts, "; and it ")),
                      false});
}

// Has the highest peak of one side only.
PeakMemory one_sided(const ComparedRun& run, std::optional<RowStatistics> Entry::* side) {
  PeakMemory memory{run.name, {Kind::memory, std::string(kPeakName)}};
  memory.highest.*side = as_bytes(highest_of(peaks_of(run)));
  memory.highest.verdict = Verdict::unknown;
  return memory;
}

}  // namespace

void add_peak_memory(std::span<const ComparedRun* const> baselines, const ComparedRun& now,
                     const Selection& selection, Comparison& comparison) {
  if (!selection.trim.matches(kPeakName)) return;
  const auto not_compared = [&comparison](std::string message) {
    comparison.warnings.push_back({"memory_not_compared", std::move(message), false});
  };
  if (!has_peaks(now)) {
    const auto base =
        std::ranges::find_if(baselines, [](const ComparedRun* each) { return has_peaks(*each); });
    if (base == baselines.end()) return;
    comparison.memory = one_sided(**base, &Entry::base);
    return not_compared(
        "Peak GPU memory is not compared: only the baseline has memory figures. Run the program "
        "with --memory.");
  }
  std::vector<PeakResult> results;
  for (const ComparedRun* base : baselines) {
    if (const std::string why = why_peaks_differ_in_kind(*base, now); !why.empty()) {
      not_compared(fmt::format("Peak GPU memory is not compared with {}: {}.", base->name, why));
    } else {
      results.push_back(compare_peaks(*base, now, comparison.threshold / 100));
    }
  }
  if (results.empty()) {
    comparison.memory = one_sided(now, &Entry::now);
    return;
  }
  // A regression must be one against every baseline, so the most lenient decides.
  PeakResult& result = *std::ranges::min_element(results, {}, [](const PeakResult& each) {
    return std::pair(each.memory.regression() != nullptr,
                     each.memory.highest.change().value_or(HUGE_VAL));
  });
  add_doubts(*result.base, "the baseline", result.memory.highest, comparison.warnings);
  add_doubts(now, "this run", result.memory.highest, comparison.warnings);
  std::ranges::move(result.notes, std::back_inserter(comparison.notes));
  comparison.memory = std::move(result.memory);
}

}  // namespace gprof_lite::analysis::compare
