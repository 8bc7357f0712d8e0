#include <fmt/format.h>

#include "reporters/text/blocks.h"
#include "reporters/text/numbers.h"

namespace gprof_lite::reporters::text {

std::vector<std::string> live_table(const TopKernels& kernels, std::size_t count, std::size_t width,
                                    bool demangle) {
  const auto format_numbers = [](const auto&... cells) {
    return fmt::format("{:>7} {:>8} {:>9} {:>8} {:>8}  ", cells...);
  };
  const std::string titles = format_numbers("Time(%)", "Time", "Calls", "Avg", "Calls/s");
  const std::vector<TopKernels::Kernel> top = kernels.top(count - 1);
  std::vector<std::string> names;
  names.reserve(top.size());
  for (const auto& kernel : top) names.push_back(printable(kernel_name(*kernel.symbol, demangle)));
  names = shorten(names, width - std::min(width, titles.size()));

  std::vector<std::string> lines{fmt::format("{:{}}", titles + "Name", width)};
  for (std::size_t row = 0; row < top.size(); ++row) {
    const auto& [symbol, calls, total, percent, rate] = top[row];
    lines.push_back(format_numbers(fmt::format("{:.2f}%", percent), time_text(total), calls,
                                   time_text(total / calls),
                                   fmt::format("{:.{}f}", rate, rate < 100 ? 1 : 0)) +
                    names[row]);
  }
  lines.resize(count);
  for (std::string& line : lines) line.resize(first_bytes(line, width).size());
  return lines;
}

}  // namespace gprof_lite::reporters::text
