#include <fmt/format.h>

#include "analysis/counters/roofline.h"
#include "analysis/shorten.h"
#include "base/text.h"
#include "reporters/text/counters/text.h"
#include "reporters/text/table.h"

namespace gprof_lite::reporters::text {
namespace {

constexpr std::string_view kRooflineLegend =
    "\nG is 10^9. Bytes are those of the card's memory; the peak of FLOP/s is for the kernel's own "
    "mix of arithmetic.\nA kernel far below its roof is held back by something else: too little "
    "work, latency or other instructions.\n";

Table roofline_layout(const Style& style) {
  using enum Content;
  const Column columns[] = {
      {"Device", words, 0, style.csv},
      {"Invocations", count, 11},
      {"GFLOP/s", words, 10},
      {"Peak GFLOP/s", words, 12},
      {"GB/s", words, 8},
      {"Peak GB/s", words, 9},
      {"FLOP/Byte", words, 9},
      {"Bound", words, 7},
      {"Of Roof(%)", words, 10},
      {"Name", words, 0},
  };
  return {columns, style};
}

void append_roofline(const Table& table, const Roofline& roofline, std::string_view device,
                     std::string_view name, bool csv, std::string& out) {
  const auto figure = [csv](std::optional<double> value, double scale = 1) -> std::string {
    if (!value) return csv ? "" : "-";
    const double scaled = *value / scale;
    return fmt::format("{:.{}f}", scaled, csv ? 6 : scaled < 100 ? 2 : 0);
  };
  table.append_row(
      out, std::initializer_list<Cell>{device, roofline.launches,
                                       Figure{figure(roofline.flops_per_second, 1e9)},
                                       Figure{figure(roofline.peak_flops_per_second, 1e9)},
                                       Figure{figure(roofline.bytes_per_second, 1e9)},
                                       Figure{figure(roofline.peak_bytes_per_second, 1e9)},
                                       Figure{figure(roofline.flops_per_byte)}, roofline.bound,
                                       Figure{figure(roofline.percent_of_roof)}, name});
}

}  // namespace

std::string roofline_table(const Report& report, const ObjectNames& objects, const Style& style) {
  const Table table = roofline_layout(style);
  std::string out;
  for (const auto& [id, kernels] : report.devices) {
    std::vector<Roofline> rooflines;
    std::vector<std::string> names;
    for (const KernelCounters& kernel : kernels) {
      const std::optional<Roofline> roofline = roofline_of(kernel);
      if (!roofline) continue;
      rooflines.push_back(*roofline);
      names.push_back(printable(kernel.shown_name(style.demangle)));
    }
    if (names.empty()) continue;
    if (const auto width = table.name_width()) names = shorten(names, *width);
    if (out.empty()) table.append_titles(out);
    const std::string device = objects.device(id);
    if (!style.csv) out += device_line(device);
    for (std::size_t row = 0; row < names.size(); ++row) {
      append_roofline(table, rooflines[row], device, names[row], style.csv, out);
    }
  }
  if (!out.empty() && !style.csv) out += kRooflineLegend;
  return out;
}

}  // namespace gprof_lite::reporters::text
