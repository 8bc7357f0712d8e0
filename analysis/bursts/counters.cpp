#include "analysis/bursts/counters.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/names.h"
#include "base/text.h"

namespace gprof_lite::analysis::bursts {
namespace {

// Long names often differ only near their ends, so a hash stands for the rest.
std::string kernel_label(const std::string& symbol) {
  constexpr std::size_t kMaxBytes = 400;
  std::string name = printable(kernel_name(symbol, true));
  if (name.size() <= kMaxBytes) return name;
  return fmt::format("{}...{:016x}", first_bytes(name, kMaxBytes), std::hash<std::string>()(name));
}

}  // namespace

void KernelCounters::rank(const std::string& name, double time) {
  if (name == kOther) return;
  if (named_.size() < kMaxNames || named_.contains(name)) {
    named_[name] += time;
    return;
  }
  // The margin keeps two like kernels from taking turns.
  const auto least = std::ranges::min_element(named_, {}, [](auto& one) { return one.second; });
  unnamed_[name] += time;
  if (unnamed_[name] <= 2 * least->second) return;
  counters_.erase(least->first);
  named_.erase(least);
  named_.insert(unnamed_.extract(name));
}

void KernelCounters::add(const std::map<std::string, Work>& kernels) {
  constexpr unsigned kHalfLife = 64;
  if (++samples_ % kHalfLife == 0) {
    for (auto& [name, time] : named_) time /= 2;
    unnamed_.clear();
  }
  for (const auto& [name, work] : kernels) rank(name, work.time);
  Work others;
  for (const auto& [name, work] : kernels)
    named_.contains(name) ? counters_[name].add(work) : others.add(work);
  if (others.calls > 0) counters_[std::string(kOther)].add(others);
}

void Counters::add(GpuLabels labels, const trace::Bursts& bursts, const GpuSample& sample,
                   const NameTable& names) {
  if (gpus.size() >= kMaxGpus && !gpus.contains(labels))
    labels = {std::string(kOther), std::string(kOther), ""};
  GpuCounters& gpu = gpus[labels];
  gpu.samples += 1;
  gpu.bursts += bursts.count;
  gpu.traced += static_cast<double>(bursts.traced);
  gpu.covered += static_cast<double>(bursts.covered);
  gpu.busy.add(sample.busy);
  std::map<std::string, Work> kernels;
  for (const auto& [operation, work] : sample.work) {
    if (operation.kind() == Operation::Kind::kernel) {
      kernels[kernel_label(names.text(operation.symbol()))].add(work);
    } else {
      const bool is_copy = operation.kind() == Operation::Kind::copy;
      gpu.copies[is_copy ? copy_name(operation.copy_kind()) : std::string(kMemsetName)].add(work);
    }
  }
  gpu.kernels.add(kernels);
}

void Counters::add_problem(const std::string& rank) {
  const bool has_room = problems.size() < kMaxGpus || problems.contains(rank);
  problems[has_room ? rank : std::string(kOther)] += 1;
}

}  // namespace gprof_lite::analysis::bursts
