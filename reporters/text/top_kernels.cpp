#include "reporters/text/top_kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analysis/names.h"
#include "analysis/shorten.h"
#include "base/text.h"
#include "reporters/text/messages.h"
#include "reporters/text/numbers.h"

namespace gprof_lite::reporters::text {
namespace {

// Records come in bursts, so a rate over one refresh would jump about.
constexpr TopKernels::Seconds kRateSpan{2};

std::string figures(const auto&... cells) {
  return fmt::format("{:>7} {:>8} {:>9} {:>8} {:>8}  ", cells...);
}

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

double TopKernels::recent_rate(std::size_t kernel) const {
  const Moment& before = moments_.front();
  const std::uint64_t calls_before = kernel < before.calls.size() ? before.calls[kernel] : 0;
  const double seconds = (moments_.back().time - before.time).count();
  return seconds > 0 ? static_cast<double>(kernels_[kernel].calls - calls_before) / seconds : 0;
}

std::vector<std::string> TopKernels::lines(std::size_t count, std::size_t width,
                                           bool demangle) const {
  std::vector<std::size_t> top(kernels_.size());
  std::iota(top.begin(), top.end(), 0);
  const std::size_t shown = std::min(top.size(), count - 1);
  std::partial_sort(top.begin(), top.begin() + static_cast<std::ptrdiff_t>(shown), top.end(),
                    [this](std::size_t left, std::size_t right) {
                      return std::pair(kernels_[right].total, left) <
                             std::pair(kernels_[left].total, right);
                    });
  top.resize(shown);

  const std::string titles = figures("Time(%)", "Time", "Calls", "Avg", "Calls/s");
  std::vector<std::string> names;
  names.reserve(shown);
  for (const std::size_t place : top) {
    names.push_back(printable(kernel_name(*kernels_[place].symbol, demangle)));
  }
  names = shorten(names, width - std::min(width, titles.size()));

  std::vector<std::string> lines{fmt::format("{:{}}", titles + "Name", width)};
  for (std::size_t row = 0; row < shown; ++row) {
    const Kernel& kernel = kernels_[top[row]];
    const double share = 100 * static_cast<double>(kernel.total) / static_cast<double>(gpu_time_);
    const double rate = recent_rate(top[row]);
    lines.push_back(figures(fmt::format("{:.2f}%", share), time_text(kernel.total), kernel.calls,
                            time_text(kernel.total / kernel.calls),
                            fmt::format("{:.{}f}", rate, rate < 100 ? 1 : 0)) +
                    names[row]);
  }
  lines.resize(count);
  for (std::string& line : lines) line.resize(first_bytes(line, width).size());
  return lines;
}

}  // namespace gprof_lite::reporters::text
