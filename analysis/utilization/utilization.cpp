#include "analysis/utilization/utilization.h"

#include <fmt/format.h>

#include <utility>

#include "analysis/advice/format.h"
#include "analysis/steps/steps.h"
#include "analysis/utilization/gpu_account.h"

namespace gprof_lite::analysis::utilization {
namespace {

struct Gpu {
  GpuAccount account;
  double peak_rate = 0;
  trace::Nanoseconds work_ends = 0;
  Usage run{"run"};  // from its first work to its last
  Usage since_work;
  Usage steps{"steps"};
  // The time of each kernel in those two. Copies are under kNoName.
  std::map<trace::NameId, double> in_run;
  std::map<trace::NameId, double> in_steps;

  [[nodiscard]] bool is_shared() const {
    return account.foreign_time() > std::max(2e6, run.time / 100);
  }
};

class Accountant final : public NameTable {
 public:
  explicit Accountant(const steps::Steps* steps) : steps_(steps) {}

  using NameTable::add;
  void add(const trace::Device& device) override {
    gpus[device.id].peak_rate = 1e3 * static_cast<double>(device.properties.memory_bandwidth);
  }
  void add(const trace::Kernel& kernel) override {
    gpu_of(kernel, kernel.name).account.add(kernel);
  }
  void add(const trace::Copy& copy) override { gpu_of(copy).account.add_copy(copy.time); }
  void add(const trace::Memset& memset) override { gpu_of(memset).account.add_copy(memset.time); }

  void add(const trace::UtilizationSample& sample) override {
    if (!sample.time.timed()) return;
    has_samples = true;
    Gpu& gpu = gpus[sample.device];
    gpu.account.add(sample);
    Usage one{.time = static_cast<double>(sample.time.duration()), .samples = 1};
    one.add(sample.rates, sample.known, one.time, gpu.peak_rate);
    if (steps_ != nullptr && steps_->contains(sample.time.start + (sample.time.duration() / 2)))
      gpu.steps.merge(one);
    if (gpu.work_ends == 0) gpu.since_work = {};
    (sample.time.start < gpu.work_ends ? gpu.run : gpu.since_work).merge(one);
  }

  std::map<std::uint32_t, Gpu> gpus;
  bool has_samples = false;

 private:
  Gpu& gpu_of(const auto& work, trace::NameId kernel = trace::kNoName) {
    Gpu& gpu = gpus[work.queue.device];
    if (!work.time.timed()) return gpu;
    // What overlaps earlier work counts once.
    const auto time = static_cast<double>(
        saturating_sub(work.time.end, std::max(work.time.start, gpu.work_ends)));
    gpu.in_run[kernel] += time;
    if (steps_ != nullptr && steps_->contains(work.time.end)) gpu.in_steps[kernel] += time;
    gpu.work_ends = std::max(gpu.work_ends, work.time.end);
    gpu.run.merge(std::exchange(gpu.since_work, {}));
    return gpu;
  }

  const steps::Steps* steps_;
};

Usage with_bounds(Usage whole, const std::map<trace::NameId, double>& times,
                  const std::map<trace::NameId, Usage>& kernels) {
  double busy = 0;
  for (const auto& [name, time] : times) busy += time;
  // Lost samples make the whole shorter than its work.
  const double scale = std::min(1.0, whole.time / busy);
  for (const auto& [name, usage] : kernels) {
    if (const auto bound = usage.bound(); bound && times.contains(name))
      whole.time_by_bound[static_cast<std::size_t>(*bound)] += scale * times.at(name);
  }
  whole.time_by_bound[static_cast<std::size_t>(Bound::idle)] = std::max(0.0, whole.time - busy);
  return whole;
}

void add_warnings(std::uint32_t device, const Gpu& gpu, ProcessReport& process) {
  if (const double coverage = gpu.account.coverage(); coverage < 0.9) {
    process.warnings.push_back(
        {"gpu_samples_lost",
         fmt::format("Only {:.0f}% of the kernels' time on GPU {} has samples, and its utilization "
                     "is of that part.",
                     100 * coverage, device)});
  }
  if (gpu.is_shared()) {
    process.warnings.push_back(
        {"gpu_shared",
         fmt::format("GPU {} ran kernels that are not in this report for at least {}, as when "
                     "another process shares it. Their work is mixed into the utilization.",
                     device, advice::format_time(whole(gpu.account.foreign_time()))),
         false});
  }
}

void explain_no_samples(ProcessReport& process) {
  const bool injector_says_why = std::ranges::any_of(process.warnings, [](const Warning& each) {
    return each.code.starts_with("gpu_sampl") || each.code == "counters_denied";
  });
  if (injector_says_why || process.kernels.empty()) return;
  process.warnings.push_back({"gpu_samples_lost",
                              "--utilization has no samples: CUPTI gave none. It needs a run of "
                              "at least twice the --continuous-sampling-interval."});
}

}  // namespace

void analyse(ProcessReport& process) {
  Accountant accountant(process.loop());
  process.events->replay_only(trace::kGpuWork | trace::kEventSet<trace::UtilizationSample>,
                              accountant);
  if (!accountant.has_samples) return explain_no_samples(process);
  const auto of_kernels = make_kernel_section();
  const auto of_gpus = make_whole_section();
  for (auto& [device, gpu] : accountant.gpus) {
    gpu.account.finish();
    const std::map kernels = gpu.account.kernels(gpu.peak_rate, gpu.is_shared());
    for (const auto& [name, usage] : kernels)
      of_kernels->add(usage, {device, kernel_scope(accountant.text(name))});
    if (gpu.steps.time > 0) of_gpus->add(with_bounds(gpu.steps, gpu.in_steps, kernels), {device});
    if (gpu.run.time > 0 && !process.is_steady)
      of_gpus->add(with_bounds(gpu.run, gpu.in_run, kernels), {device});
    add_warnings(device, gpu, process);
  }
  process.sections.insert(process.sections.end(), {of_kernels, of_gpus});
}

std::optional<Usage> usage_of(const Sections& sections, std::string_view symbol) {
  const Section* all = find_section(sections, kKernels);
  if (all == nullptr) return std::nullopt;
  const std::unique_ptr<Section> own = all->of_kernel(symbol);
  const Usage* row = dynamic_cast<const UsageSection&>(*own).first_row();
  return row != nullptr ? std::optional(*row) : std::nullopt;
}

}  // namespace gprof_lite::analysis::utilization
