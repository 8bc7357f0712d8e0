#include "analysis/advice/counter_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/advice/kernel_rules.h"
#include "analysis/counters/counter_section.h"
#include "analysis/counters/roofline.h"

namespace gprof_lite::analysis::advice {
namespace {

constexpr std::string_view kExplaining[] = {"gld_efficiency",
                                            "gld_transactions",
                                            "gld_transactions_per_request",
                                            "gst_efficiency",
                                            "gst_transactions",
                                            "gst_transactions_per_request",
                                            "shared_efficiency",
                                            "shared_utilization",
                                            "atomic_transactions",
                                            "local_load_transactions",
                                            "local_store_transactions",
                                            "warp_execution_efficiency",
                                            "dram_efficiency",
                                            "dram_bytes",
                                            "issue_slot_utilization"};

// The percentage of a unit's peak that a good kernel reaches.
constexpr double kReachable = 85;

// The averages of one kernel's counted launches.
class KernelMetrics {
 public:
  KernelMetrics(const Sections& sections, const Row& kernel)
      : time(static_cast<double>(kernel.durations.average())) {
    if (const Section* all = find_section(sections, counters::kMetrics)) {
      const auto section = all->of_kernel(kernel.mangled_name);
      for (const SectionRow& row : section->rows()) {
        if (const SectionCell& mean = row.cells[section->column("avg")]; mean.known())
          values_.emplace(row.cells[0].text(), mean.number());
      }
    }
    if (const Section* all = find_section(sections, counters::kRoofline)) {
      const auto section = all->of_kernel(kernel.mangled_name);
      for (const SectionRow& row : section->visible_rows()) {
        const double peak = row.cells[section->column("peak_bytes_per_second")].number();
        const double rate = row.cells[section->column("bytes_per_second")].number();
        if (peak > 0) values_.emplace("dram_efficiency", 100 * rate / peak);
      }
    }
  }

  [[nodiscard]] double get(const std::string& name, double otherwise = 0) const {
    const auto found = values_.find(name);
    return found != values_.end() ? found->second : otherwise;
  }
  // The share of its time that it could lose before this unit would be the limit, if that much of
  // the unit's work is kept.
  [[nodiscard]] double room_in(const std::string& utilization, double kept = 1) const {
    return 1 - (kept * get(utilization) / kReachable);
  }
  [[nodiscard]] double room() const {
    return std::min(room_in("dram_efficiency"), room_in("issue_slot_utilization"));
  }
  [[nodiscard]] double sectors() const { return get("gld_transactions") + get("gst_transactions"); }

  const double time;  // in nanoseconds

 private:
  std::map<std::string, double> values_;
};

std::optional<KernelIssue> check_coalescing(const KernelMetrics& kernel) {
  // A warp that reads one address has a low efficiency too, but in a single sector.
  constexpr double kSectorsOfOneLine = 4;
  double wasted = 0;
  std::vector<std::string> parts;
  for (const auto& [prefix, word] : {std::pair("gld", "loads"), {"gst", "stores"}}) {
    const std::string name(prefix);
    const double efficiency = kernel.get(name + "_efficiency", 100);
    const double per_request = kernel.get(name + "_transactions_per_request");
    if (efficiency > 50 || per_request <= kSectorsOfOneLine) continue;
    wasted += kernel.get(name + "_transactions") * (1 - (efficiency / 100));
    parts.push_back(
        fmt::format("its {} use {:.3g}% of the bytes that they move, in {:.3g} sectors "
                    "for each warp",
                    word, efficiency, per_request));
  }
  if (wasted == 0 || wasted >= kernel.sectors()) return std::nullopt;
  // Some of what the GPU's memory moves may itself be waste.
  const double asked_for = 32 * (kernel.sectors() - wasted);
  const double needed = asked_for / std::max(asked_for, kernel.get("dram_bytes"));
  return KernelIssue{std::min({wasted / kernel.sectors(), kernel.room_in("dram_efficiency", needed),
                               kernel.room_in("issue_slot_utilization")}),
                     fmt::format("{}", fmt::join(parts, "; "))};
}

std::optional<KernelIssue> check_banks(const KernelMetrics& kernel) {
  const double efficiency = kernel.get("shared_efficiency", 100);
  const double busy = kernel.get("shared_utilization") / 10;
  if (efficiency > 25 || busy < 0.3) return std::nullopt;
  return KernelIssue{
      std::min(busy * (1 - (efficiency / 100)), kernel.room()),
      fmt::format(
          "shared memory is about {:.0f}% busy, and {:.3g}% of the bytes that it moves are used",
          100 * busy, efficiency)};
}

std::optional<KernelIssue> check_atomics(const KernelMetrics& kernel) {
  // Atomics on one address take turns at about this pace. Spread out, they are many times as fast.
  constexpr double kNanosecondsEach = 1.8;
  const double count = kernel.get("atomic_transactions");
  // A queue that is much shorter than the kernel is hidden behind its other work.
  const double queue = count * kNanosecondsEach / kernel.time;
  if (queue < 0.6 || queue > 8) return std::nullopt;
  return KernelIssue{std::min(queue, kernel.room()),
                     fmt::format("it makes {:.0f} atomic accesses, one every {:.2g}ns, as if they "
                                 "took turns at a few addresses",
                                 count, kernel.time / count)};
}

std::optional<KernelIssue> check_divergence(const KernelMetrics& kernel) {
  const double efficiency = kernel.get("warp_execution_efficiency", 100);
  if (efficiency > 60) return std::nullopt;
  // Fewer instructions help only as far as issuing them is the limit.
  const double limited = std::min(1.0, kernel.get("issue_slot_utilization") / 50);
  return KernelIssue{
      std::min(limited * (1 - (efficiency / 100)), kernel.room_in("dram_efficiency")),
      fmt::format("{:.3g} of a warp's 32 threads take part in an instruction",
                  32 * efficiency / 100)};
}

std::optional<KernelIssue> check_spills(const KernelMetrics& kernel) {
  const double local =
      kernel.get("local_load_transactions") + kernel.get("local_store_transactions");
  if (local == 0 || kernel.sectors() == 0) return std::nullopt;
  const double share = local / (local + kernel.sectors());
  return KernelIssue{
      std::min(share, kernel.room_in("issue_slot_utilization")),
      fmt::format("{:.0f}% of its memory accesses are to local memory", 100 * share)};
}

std::optional<KernelIssue> check_bandwidth(const KernelMetrics& kernel) {
  const double busy = kernel.get("dram_efficiency");
  if (busy < 70) return std::nullopt;
  return KernelIssue{0.5, fmt::format("it moves data at {:.0f}% of the memory's peak. The estimate "
                                      "is for half as many bytes",
                                      busy)};
}

struct CounterRule {
  std::string_view name;
  std::optional<KernelIssue> (*find_issue)(const KernelMetrics&);
  std::string_view title;
  std::string_view fix;
};

// A kernel gets the one that saves most. The last applies only if no other does.
constexpr CounterRule kCounterRules[] = {
    {"uncoalesced_access", check_coalescing, "Uncoalesced access",
     "Have neighbouring threads use neighbouring addresses: put threadIdx.x in the last index, use "
     "a structure of arrays, or transpose through a tile in shared memory."},
    {"bank_conflicts", check_banks, "Bank conflicts",
     "Have a warp's threads use different banks of shared memory: pad each row by one element, as "
     "in tile[32][33], or put threadIdx.x in the last index."},
    {"atomic_contention", check_atomics, "Contended atomics",
     "Add up in each thread, then in the warp or the block, and make one atomic update for each "
     "block. cub::BlockReduce does that."},
    {"divergence", check_divergence, "Idle threads in warps",
     "Have a warp's threads take the same branches and loop equally often: sort or group the work, "
     "and use blocks whose size is a multiple of 32."},
    {"spills", check_spills, "Local memory traffic", kLocalMemory.fix},
    {"memory_limit", check_bandwidth, "Already at the memory's limit",
     "Tuning will not help. Move fewer bytes: use narrower types, or fuse it with the kernel "
     "before "
     "or after it."},
};

std::optional<Finding> finding_for(const Row& row, const Sections& sections) {
  constexpr double kMinShareOfKernel = 0.2;
  if (row.durations.count() == 0 || row.durations.average() <= kShortKernel) return std::nullopt;
  const KernelMetrics kernel(sections, row);
  const bool is_tuned = contains_any(row.mangled_name, kTunedLibraries);
  std::optional<Finding> best;
  for (const CounterRule& rule : kCounterRules) {
    if (rule.find_issue == check_bandwidth ? best.has_value() : is_tuned) continue;
    const std::optional<KernelIssue> issue = rule.find_issue(kernel);
    if (!issue || issue->share < kMinShareOfKernel) continue;
    const Nanoseconds saving = share_of(row.durations.total(), issue->share);
    if (best && best->saving >= saving) continue;
    const std::string name = short_kernel_name(row.mangled_name);
    best = {.rule = rule.name,
            .title = fmt::format("{} in {}", rule.title, name),
            .saving = saving,
            .evidence = {fmt::format("{}: {} in {}, of which this is {:.0f}%", short_name(row.name),
                                     format_time(row.durations.total()),
                                     counted(row.durations.count(), "launch", "launches"),
                                     100 * issue->share),
                         "By its counters, " + issue->description},
            .fix = std::string(rule.fix),
            .kernel = row.name};
  }
  return best;
}

bool has_all_metrics(const Sections& sections, const Row& kernel) {
  const Section* all = find_section(sections, counters::kMetrics);
  if (all == nullptr) return false;
  const auto section = all->of_kernel(kernel.mangled_name);
  return std::ranges::count_if(section->rows(), [](const SectionRow& row) {
           return std::ranges::count(kExplaining, row.cells[0].text()) != 0;
         }) == std::ssize(kExplaining);
}

}  // namespace

std::span<const std::string_view> explaining_metrics() { return kExplaining; }

std::shared_ptr<const Advice> advise_from_counters(const ProcessReport& process) {
  constexpr std::size_t kMaxFindings = 10;
  Advice advice{.is_from_counters = true};
  for (const Row& kernel : process.kernels) {
    advice.wall_time = saturating_add(advice.wall_time, kernel.durations.total());
    if (auto finding = finding_for(kernel, process.sections))
      advice.findings.push_back(std::move(*finding));
  }
  advice.parts = {{"kernels", "Kernels", advice.wall_time}};
  std::ranges::sort(advice.findings, std::greater(), &Finding::saving);
  advice.notes.emplace_back(
      "With counters, advice is about the kernels that were counted, and percentages are of all "
      "kernels' time. It names no line. Run without counters for advice on the host and the "
      "copies.");
  if (advice.findings.size() > kMaxFindings) {
    advice.notes.push_back(counted(advice.findings.size() - kMaxFindings, "smaller finding") +
                           " left out. Choose kernels with --kernels.");
    advice.findings.resize(kMaxFindings);
  }
  if (!process.kernels.empty() && !has_all_metrics(process.sections, process.kernels[0])) {
    advice.notes.emplace_back(
        "Some rules lack their counters, so findings may be missing and estimates too high. "
        "--explain collects them all.");
  }
  return std::make_shared<const Advice>(std::move(advice));
}

}  // namespace gprof_lite::analysis::advice
