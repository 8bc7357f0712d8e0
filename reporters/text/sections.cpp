// Prints sections of any shape.
#include "reporters/text/blocks.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "analysis/counters/counter_section.h"
#include "analysis/kernel_lines/kernel_lines.h"
#include "analysis/topology/topology.h"
#include "reporters/text/counter_cell.h"
#include "reporters/text/critical_path.h"
#include "reporters/trimmed_rows.h"

namespace gprof_lite::reporters::text {
namespace {

constexpr std::size_t kNumberWidth = 10;
constexpr std::size_t kMaxTextWidth = 60;
constexpr std::size_t kMaxIndent = 80;

bool is_shown(const Section& section, const Views& views) {
  return !section.info().on_request || views.sections.contains(section.info().key);
}

// Returns how many it has removed.
std::size_t keep_usual_rows(const SectionInfo& info, std::vector<SectionRow>& rows) {
  std::map<std::optional<std::uint32_t>, std::size_t> seen;
  return std::erase_if(
      rows, [&](const SectionRow& row) { return ++seen[row.scope.device] > info.usual_rows; });
}

Content content_of(Unit unit) {
  if (unit == Unit::time) return Content::time;
  if (unit == Unit::bytes) return Content::size;
  if (unit == Unit::bytes_per_second) return Content::rate;
  return unit == Unit::percent ? Content::percent : Content::words;
}

// Lays out the titled columns, and last the name: the row's kernel or, indented, its node of a
// tree. CSV has columns for the device and the depth in place of headings and indents.
class SectionTable {
 public:
  SectionTable(const Section& section, const std::vector<SectionRow>& rows, const Style& style)
      : section_(section), rows_(rows), style_(style) {}

  [[nodiscard]] std::string print(const ObjectNames& objects) const {
    const std::vector<Column> columns = layout();
    const Table table(columns, style_);
    std::vector<std::string> names;
    names.reserve(rows_.size());
    for (const SectionRow& row : rows_) {
      names.push_back(row.scope.kernel ? printable(row.scope.kernel->shown(style_.demangle)) : "");
      if (section_.info().is_named) names.back() = printable(row.cells[0].text());
    }
    if (const auto width = table.name_width()) names = shorten(names, *width);
    std::string out;
    const auto has_unit = [](const Column& column) {
      return column.shown && column.content > Content::count;
    };
    std::ranges::any_of(columns, has_unit) ? table.append_header(out) : table.append_titles(out);
    std::optional<std::uint32_t> last_device;
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      const SectionRow& row = rows_[index];
      const std::string device = row.scope.device ? objects.device(*row.scope.device) : "";
      if (std::exchange(last_device, row.scope.device) != row.scope.device && !style_.csv) {
        out += device_line(device);
      }
      std::deque<std::string> texts;  // that the cells point to
      std::vector<Cell> cells{device, std::uint64_t{row.depth}};
      for (std::size_t column = 0; column < row.cells.size(); ++column) {
        cells.push_back(cell_of(row.cells[column], section_.columns()[column].unit, texts));
      }
      const std::string node =
          std::string(style_.csv ? 0 : std::min(2 * row.depth, kMaxIndent), ' ')
              .append(row.cells[0].text());
      cells.insert(cells.end(), {names[index], node});
      table.append_row(out, cells);
    }
    if (!style_.csv && !section_.info().note.empty())
      out += fmt::format("\n{}\n", section_.info().note);
    return out;
  }

 private:
  [[nodiscard]] std::vector<Column> layout() const {
    const bool is_tree = section_.info().shape == SectionInfo::Shape::tree;
    const bool is_named = section_.info().is_named;
    std::vector<Column> columns{
        {"Device", Content::words, 0, style_.csv && rows_.back().scope.device},
        {"Depth", Content::count, 0, style_.csv && is_tree}};
    for (std::size_t index = 0; index < section_.columns().size(); ++index) {
      const ColumnInfo& info = section_.columns()[index];
      Column column{info.title, content_of(info.unit), std::max(info.title.size(), info.width),
                    !info.title.empty() && (!(is_tree || is_named) || index > 0)};
      for (const SectionRow& row : rows_) {
        const SectionCell& cell = row.cells[index];
        column.largest = std::max(column.largest, whole(cell.number()));
        const std::size_t needed = info.unit == Unit::text ? cell.text().size() : kNumberWidth;
        if (info.width == 0) column.width = std::max(column.width, std::min(needed, kMaxTextWidth));
      }
      columns.push_back(column);
    }
    columns.push_back({is_named ? section_.columns()[0].title : "Name", Content::words, 0,
                       is_named || rows_.back().scope.kernel != nullptr});
    columns.push_back({section_.columns()[0].title, Content::words, 0, is_tree});
    return columns;
  }

  Cell cell_of(const SectionCell& cell, Unit unit, std::deque<std::string>& texts) const {
    if (!cell.known()) return {};
    if (unit == Unit::text) return cell.text();
    if (unit == Unit::percent) return cell.number();
    if (unit == Unit::varies || unit == Unit::level) {
      return Formatted{texts.emplace_back(counter_text(cell, kNumberWidth, style_.csv))};
    }
    if (unit == Unit::ratio || unit == Unit::giga) {
      const double value = cell.number() / (unit == Unit::giga ? 1e9 : 1);
      const int decimals = style_.csv ? 6 : value < 100 ? 2 : 0;
      return Formatted{texts.emplace_back(fmt::format("{:.{}f}", value, decimals))};
    }
    const auto* exact = std::get_if<std::uint64_t>(&cell.value);
    return exact != nullptr ? *exact : whole(cell.number());
  }

  const Section& section_;
  const std::vector<SectionRow>& rows_;  // at least one
  const Style& style_;
};

}  // namespace

bool has_sections(const Sections& sections, const Views& views, bool only_leading) {
  return std::ranges::any_of(sections, [&](const auto& section) {
    return is_shown(*section, views) && (section->info().replaces_summary || !only_leading) &&
           !section->visible_rows().empty();
  });
}

bool SectionPrinter::print(const Sections& sections, bool leading, BufferedOutput& out) const {
  std::vector<const Section*> chosen;
  for (const auto& section : sections) {
    if (section->info().replaces_summary == leading && is_shown(*section, views)) {
      // As in nvprof, events come first.
      chosen.insert(section->info().key == counters::kEventCounts ? chosen.begin() : chosen.end(),
                    section.get());
    }
  }
  // Only counters keep nvprof's order, of the first launches.
  SectionTrim trim(chosen, kernels, in_summary_order || !leading, style);
  bool printed = false;
  for (const Section* section : chosen) {
    const SectionInfo& info = section->info();
    std::vector<SectionRow> rows = trim.shown_rows(*section);
    const std::size_t cut = style.csv || style.trim.drops_rows() ? 0 : keep_usual_rows(info, rows);
    const bool is_counters = info.key == counters::kEventCounts || info.key == counters::kMetrics;
    if (is_counters && events != nullptr) {
      if (!std::exchange(printed, true)) print_counter_trace(*events, objects, style, out);
      continue;
    }
    if ((info.key == topology::kNvLinks || info.key == topology::kPci) &&
        (!style.csv || rows.empty())) {
      out += topology_block(*section, subject);
      printed = true;
      continue;
    }
    if (rows.empty()) continue;
    if (info.key == stacks::kCpuProfile || info.key == critical_path::kSection) {
      out += info.key == stacks::kCpuProfile
                 ? cpu_profile_block(*section, rows, views.cpu_profile, sample_frequency)
                 : dependency_block(*section, rows, subject, style);
      printed = true;
      continue;
    }
    const std::string table = is_counters ? counter_summary(*section, rows, objects, style)
                              : info.key == kernel_lines::kLines && !style.csv
                                  ? kernel_lines_block(*section, rows, kernels, subject, style)
                                  : SectionTable(*section, rows, style).print(objects);
    if (table.empty()) continue;
    if (std::exchange(printed, true) || !leading) out += "\n";
    const std::string_view title = !is_counters                     ? info.title
                                   : info.key == counters::kMetrics ? "Metric"
                                                                    : "Event";
    out += message_line(
               subject,
               fmt::format("{}{}:", title,
                           info.placement == SectionInfo::Placement::memory ? "" : " result")) +
           table;
    if (cut != 0)
      out += message_line(subject, counted(cut, "smaller row") + " left out: --top shows more.");
  }
  if (trim.left_out_rows() > 0) {
    const std::string what = leading && trim.left_out_kernels() > 0
                                 ? "the counters of " + counted(trim.left_out_kernels(), "kernel")
                                 : counted(trim.left_out_rows(), "row");
    out += message_line(subject, style.trim.left_out(what));
  }
  return printed;
}

}  // namespace gprof_lite::reporters::text
