#include "reporters/text/blocks.h"

#include <fmt/format.h>

#include <utility>

#include "analysis/sensors/readings.h"
#include "reporters/text/counter_cell.h"
#include "reporters/text/table.h"

namespace gprof_lite::reporters::text {
namespace {

constexpr std::size_t kReadingWidth = 10;

std::string reading_text(double value, const Style& style) {
  const std::string fixed = fmt::format("{:.{}f}", value, style.csv ? 6 : 2);
  return style.csv || fixed.size() <= kReadingWidth ? fixed : fmt::format("{:.4e}", value);
}

}  // namespace

std::string sensor_block(const Sections& sections, const ObjectNames& objects, Subject subject,
                         const Style& style, std::optional<std::uint32_t> only_device) {
  const Section* section = find_section(sections, sensors::kSensors);
  if (section == nullptr) return "";
  const Column columns[] = {{"", Content::words, 20},
                            {"Device", Content::words, 0, style.csv},
                            {"Count", Content::count, 8},
                            {"Avg", Content::words, kReadingWidth},
                            {"Min", Content::words, kReadingWidth},
                            {"Max", Content::words, kReadingWidth}};
  const Table table(columns, style);
  std::string out;
  std::optional<std::uint32_t> last_device;
  for (const SectionRow& row : section->rows()) {
    if (only_device && row.scope.device != only_device) continue;
    const std::string device = objects.device(row.scope.device.value_or(0));
    const bool is_new = std::exchange(last_device, row.scope.device) != row.scope.device;
    if (is_new && !style.csv) out += device_line(device);
    if (style.csv ? out.empty() : is_new) table.append_titles(out);
    const auto number = [&](std::string_view key) {
      return row.cells[section->column(key)].number();
    };
    const std::string values[] = {reading_text(number("avg"), style),
                                  reading_text(number("min"), style),
                                  reading_text(number("max"), style)};
    const Cell cells[] = {row.cells[0].text(),    device,
                          whole(number("count")), Formatted{values[0]},
                          Formatted{values[1]},   Formatted{values[2]}};
    table.append_row(out, cells);
  }
  return out.empty() ? "" : '\n' + message_line(subject, "System profiling result:") + out;
}

}  // namespace gprof_lite::reporters::text
