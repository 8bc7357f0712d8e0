#include "analysis/bursts/estimates.h"

#include <fmt/format.h>

#include "analysis/advice/format.h"
#include "analysis/bursts/lines.h"
#include "analysis/bursts/sample.h"
#include "analysis/bursts/tables.h"
#include "base/text.h"

namespace gprof_lite::analysis::bursts {
namespace {

class Estimates final : public Analysis {
 public:
  Estimates(const trace::BurstSettings& settings, std::shared_ptr<const stacks::Tree> stacks)
      : settings_(settings), lines_(std::move(stacks)) {}

  using Analysis::add;
  void add(const trace::Kernel& kernel) override { add_work(kernel); }
  void add(const trace::Copy& copy) override { add_work(copy); }
  void add(const trace::Memset& memset) override { add_work(memset); }
  void add(const trace::BurstCall& call) override { lines_.add_call(call); }

  void add(const trace::Bursts& bursts) override {
    const auto covered = static_cast<double>(bursts.covered);
    covered_.add(covered);
    count_ += bursts.count;
    traced_ = saturating_add(traced_, bursts.traced);
    paused_ += static_cast<double>(bursts.paused);
    std::map<Operation, Work> on_any_gpu;
    double all = 0;
    for (const auto& [device, gpu] : sample_.close(bursts)) {
      busy_[device].add(gpu.busy, covered);
      all += gpu.time;
      overlap_ += gpu.time - gpu.busy;
      for (const auto& [operation, work] : gpu.work) on_any_gpu[operation].add(work);
    }
    all_.add(all);
    for (const auto& [operation, work] : on_any_gpu) work_[operation].add(work, covered, all);
    lines_.close_sample(bursts, all);
  }

  void report(const NameTable& /*names*/, ProcessReport& process) const override {
    if (!process.traced) return;
    const auto gpus = gpu_table();
    for (const auto& [device, busy] : busy_) {
      gpus->add({process.pid, process.host, process.rank, count_, traced_, whole(covered_.sum),
                 Estimate(busy, covered_)},
                {device});
    }
    process.sections.push_back(gpus);
    process.sections.push_back(work_table(work_rows(process), all_));
    if (lines_.has_stacks()) process.sections.push_back(site_table(lines_.rows(covered_), all_));
    add_warnings(process.warnings);
  }

 private:
  void add_work(const auto& work) {
    sample_.add(work);
    lines_.add_work(work);
  }

  [[nodiscard]] std::vector<WorkRow> work_rows(const ProcessReport& process) const {
    std::vector<WorkRow> rows;
    for (const auto& [operation, totals] : work_) {
      const Row& named = process.empty_rows.at(operation);
      WorkRow& row = rows.emplace_back(totals.row(covered_));
      row.name = named.name;
      row.symbol = named.mangled_name;
      for (const auto& [id, device] : process.per_device) {
        if (const auto found = device.work.find(operation); found != device.work.end())
          row.durations.merge(found->second.durations);
      }
    }
    return rows;
  }

  void add_warnings(std::vector<Warning>& warnings) const {
    using advice::format_time;
    warnings.push_back(
        {kSampled,
         fmt::format(
             "Sampled: only the GPU work queued in a random {} of every {} was traced. The sampled "
             "tables scale it up; any other table or timeline has only what was traced. Rare work "
             "may be missing. Tracing slows launches, so where those set the pace, the estimated "
             "calls and times are low by that slowdown. Of the calls that fail, only the driver's "
             "launches and allocations are seen.",
             format_time(settings_.burst), format_time(settings_.cycle)),
         false});
    if (all_.samples < kMinSamples) {
      warnings.push_back(
          {"few_bursts",
           fmt::format("GPU work was seen in {}, and an estimate needs {}. Run for longer, raise "
                       "--overhead-budget, or leave out --continuous.",
                       counted(whole(all_.samples), "sample"), kMinSamples)});
    }
    if (paused_ > covered_.sum / 5) {
      warnings.push_back(
          {"bursts_paused",
           fmt::format("For {:.0f}% of the time, bursts waited for traced work to end or for a "
                       "full trace. The estimates take that time to be like the rest.",
                       100 * paused_ / covered_.sum),
           false});
    }
    if (overlap_ > all_.sum / 100) {
      warnings.push_back({"sampled_overlap",
                          "Work on several streams overlaps. A burst cannot see overlap with work "
                          "that it did not trace, so the busy time may be too high.",
                          false});
    }
  }

  trace::BurstSettings settings_;
  SampleBuilder sample_;
  LineEstimates lines_;
  std::uint64_t count_ = 0;
  trace::Nanoseconds traced_ = 0;
  double paused_ = 0;
  double overlap_ = 0;
  Sums covered_;
  Sums all_;
  std::map<std::uint32_t, Numerator> busy_;
  std::map<Operation, WorkTotals> work_;
};

}  // namespace

std::unique_ptr<Analysis> make_estimates(const trace::BurstSettings& settings,
                                         std::shared_ptr<const stacks::Tree> stacks) {
  return std::make_unique<Estimates>(settings, std::move(stacks));
}

}  // namespace gprof_lite::analysis::bursts
