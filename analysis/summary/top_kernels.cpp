#include "analysis/summary/top_kernels.h"

#include <algorithm>

namespace gprof_lite::analysis {
namespace {

// Records come in bursts, so a rate over one refresh would jump about.
constexpr TopKernels::Seconds kRateSpan{2};

}  // namespace

void TopKernels::begin_update() { totals_ = ended_; }

void TopKernels::add_for_good(const ProcessStatistics& process) {
  add_to(ended_, process);
  ids_.erase(&process);
}

void TopKernels::add_to(Totals& totals, const ProcessStatistics& process) {
  if (!process.profiled()) return;
  ++totals.processes;
  auto& ids = ids_[&process];
  process.for_each_gpu_work([&](Operation operation, const Durations& durations) {
    totals.gpu_time = saturating_add(totals.gpu_time, durations.total());
    if (operation.kind() != Operation::Kind::kernel || durations.count() == 0) return;
    const auto [known, is_new_id] = ids.try_emplace(operation.symbol());
    if (is_new_id) {
      const auto [place, is_new] = places_.try_emplace(process.symbol(operation), empty_.size());
      if (is_new) empty_.push_back({&place->first});
      known->second = place->second;
    }
    std::vector<Kernel>& kernels = totals.kernels;
    while (kernels.size() <= known->second) kernels.push_back(empty_[kernels.size()]);
    Kernel& kernel = kernels[known->second];
    kernel.calls += durations.count();
    kernel.total = saturating_add(kernel.total, durations.total());
  });
}

void TopKernels::end_update(Seconds now) {
  Moment& moment = moments_.emplace_back(Moment{now});
  for (const Kernel& kernel : totals_.kernels) moment.calls.push_back(kernel.calls);
  while (moments_.size() > 2 && now - moments_[1].time >= kRateSpan) moments_.pop_front();
}

std::vector<TopKernels::Kernel> TopKernels::top(std::size_t count) const {
  std::vector<Kernel> top = totals_.kernels;
  const Moment& before = moments_.front();
  const double seconds = (moments_.back().time - before.time).count();
  for (std::size_t place = 0; place < top.size(); ++place) {
    Kernel& kernel = top[place];
    const std::uint64_t calls_before = place < before.calls.size() ? before.calls[place] : 0;
    kernel.percent =
        100 * static_cast<double>(kernel.total) / static_cast<double>(totals_.gpu_time);
    if (seconds > 0)
      kernel.calls_per_second = static_cast<double>(kernel.calls - calls_before) / seconds;
  }
  std::ranges::sort(top, [](const Kernel& left, const Kernel& right) {
    return std::tie(right.total, *left.symbol) < std::tie(left.total, *right.symbol);
  });
  top.resize(std::min(top.size(), count));
  return top;
}

}  // namespace gprof_lite::analysis
