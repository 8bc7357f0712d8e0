#include "analysis/summary/top_kernels.h"

#include <algorithm>

namespace gprof_lite::analysis {
namespace {

// Records come in bursts, so a rate over one refresh would jump about.
constexpr TopKernels::Seconds kRateSpan{2};

}  // namespace

void TopKernels::update(std::span<const ProcessStatistics* const> processes, Seconds now) {
  for (Kernel& kernel : kernels_) kernel = {kernel.symbol};
  gpu_time_ = 0;
  for (const ProcessStatistics* process : processes) {
    auto& ids = ids_[process];
    process->for_each_gpu_work([&](Operation operation, const Durations& durations) {
      gpu_time_ = saturating_add(gpu_time_, durations.total());
      if (operation.kind() != Operation::Kind::kernel || durations.count() == 0) return;
      const auto [known, is_new_id] = ids.try_emplace(operation.symbol());
      if (is_new_id) {
        const auto [place, is_new] =
            places_.try_emplace(process->symbol(operation), kernels_.size());
        if (is_new) kernels_.push_back({&place->first});
        known->second = place->second;
      }
      Kernel& kernel = kernels_[known->second];
      kernel.calls += durations.count();
      kernel.total = saturating_add(kernel.total, durations.total());
    });
  }
  Moment& moment = moments_.emplace_back(Moment{now});
  for (const Kernel& kernel : kernels_) moment.calls.push_back(kernel.calls);
  while (moments_.size() > 2 && now - moments_[1].time >= kRateSpan) moments_.pop_front();
}

std::vector<TopKernels::Kernel> TopKernels::top(std::size_t count) const {
  std::vector<Kernel> top = kernels_;
  const Moment& before = moments_.front();
  const double seconds = (moments_.back().time - before.time).count();
  for (std::size_t place = 0; place < top.size(); ++place) {
    Kernel& kernel = top[place];
    const std::uint64_t calls_before = place < before.calls.size() ? before.calls[place] : 0;
    kernel.percent = 100 * static_cast<double>(kernel.total) / static_cast<double>(gpu_time_);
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
