#include <algorithm>
#include <utility>

#include "base/text.h"
#include "reporters/text/counters/cells.h"
#include "reporters/text/counters/text.h"

namespace gprof_lite::reporters::text {
namespace {

constexpr std::size_t kValueWidth = 10;

// Each of the two columns of words is as wide as its longest entry needs.
Table summary_layout(const Infos& infos, trace::CounterKind kind, const Style& style) {
  std::size_t names = 40;
  std::size_t labels = 40;
  for (const auto& [id, info] : infos) {
    if (info.kind != kind) continue;
    names = std::max(names, info.name.size() + 1);
    labels = std::max(labels, info.label.size() + 1);
  }
  using enum Content;
  constexpr std::size_t kWidest = 200;
  const bool events = kind == trace::CounterKind::event;
  const Column columns[] = {
      {"Device", words, 0, style.csv},
      {"Kernel", words, 0, style.csv},
      {"Invocations", count, 11},
      {events ? "Event Name" : "Metric Name", words, std::min(names, kWidest)},
      {"Metric Description", words, std::min(labels, kWidest), !events},
      {"Min", words, kValueWidth},
      {"Max", words, kValueWidth},
      {"Avg", words, kValueWidth},
      {"Total", words, kValueWidth, events},
  };
  return {columns, style};
}

}  // namespace

std::string summary_table(const Report& report, trace::CounterKind kind, const ObjectNames& objects,
                          const Style& style) {
  const Table table = summary_layout(*report.infos, kind, style);
  std::string out;
  for (const auto& [id, kernels] : report.devices) {
    const std::string device = objects.device(id);
    // Headings wait for a row that belongs under them.
    std::string device_heading = device_line(device);
    for (const KernelCounters& kernel : kernels) {
      const std::string& name = kernel.shown_name(style.demangle);
      std::string kernel_heading = "    Kernel: " + printable(name) + '\n';
      for (const auto& [counter, values] : kernel.values) {
        const Info& info = report.infos->at(counter);
        if (info.kind != kind || values.launches == 0) continue;
        if (out.empty()) table.append_titles(out);
        if (!style.csv)
          out += std::exchange(device_heading, "") + std::exchange(kernel_heading, "");
        const auto cell = [&](double value) {
          return ValueCell::with_suffix(value, info.unit, kValueWidth, style.csv);
        };
        table.append_row(out, std::initializer_list<Cell>{
                                  device, name, values.launches, info.name, info.label,
                                  cell(values.min).cell(), cell(values.max).cell(),
                                  cell(values.average(info.unit)).cell(), cell(values.sum).cell()});
      }
    }
  }
  return out;
}

}  // namespace gprof_lite::reporters::text
