#include <algorithm>
#include <array>

#include "analysis/counters/counter_section.h"
#include "reporters/text/blocks.h"
#include "reporters/text/counter_cell.h"

namespace gprof_lite::reporters::text {
namespace {

constexpr std::size_t kValueWidth = 10;

// The section's first two columns.
constexpr std::size_t kCounterName = 0;
constexpr std::size_t kCounterLabel = 1;

// Those two are as wide as the longest of any counter that was asked for.
Table counter_layout(const Section& section, bool events, const Style& style) {
  std::size_t names = 40;
  std::size_t labels = 40;
  const std::unique_ptr<Section> every_counter = section.of_kernel("");
  for (const SectionRow& row : every_counter->rows()) {
    names = std::max(names, row.cells[kCounterName].text().size() + 1);
    labels = std::max(labels, row.cells[kCounterLabel].text().size() + 1);
  }
  using enum Content;
  constexpr std::size_t kWidest = 200;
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

std::string counter_summary(const Section& section, const std::vector<SectionRow>& rows,
                            const ObjectNames& objects, const Style& style) {
  const Table table = counter_layout(section, section.info().key == counters::kEventCounts, style);
  std::string out;
  RowScope last;
  for (const SectionRow& row : rows) {
    const auto cell = [&](std::string_view key) { return row.cells[section.column(key)]; };
    const auto value = [&](auto key) { return counter_text(cell(key), kValueWidth, style.csv); };
    if (!cell("avg").known()) continue;
    const std::string device = objects.device(row.scope.device.value_or(0));
    const std::string& kernel = row.scope.kernel->shown(style.demangle);
    if (out.empty()) table.append_titles(out);
    const bool new_device = row.scope.device != last.device;
    if (!style.csv && new_device) out += device_line(device);
    if (!style.csv && (new_device || row.scope.kernel->symbol != last.kernel->symbol)) {
      out += "    Kernel: " + printable(kernel) + '\n';
    }
    last = row.scope;
    const auto [min, max, avg, total] =
        std::array{value("min"), value("max"), value("avg"), value("total")};
    const Unit unit = cell("avg").unit;
    table.append_row(out, std::initializer_list<Cell>{
                              device, kernel, std::get<std::uint64_t>(cell("launches").value),
                              row.cells[kCounterName].text(), row.cells[kCounterLabel].text(),
                              counter_cell(min, unit), counter_cell(max, unit),
                              counter_cell(avg, unit), counter_cell(total, unit)});
  }
  return out;
}

}  // namespace gprof_lite::reporters::text
