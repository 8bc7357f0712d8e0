#include "reporters/text/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "reporters/text/messages.h"
#include "reporters/text/shorten.h"
#include "reporters/text/table.h"

namespace gprof_lite::reporters::text {
namespace {

enum : std::uint8_t { kType, kShare, kTotal, kCalls, kAverage, kMin, kMax, kName, kFields };

constexpr std::array<Column, kFields> kColumns = {{
    {"Type", Content::words, 16},
    {"Time(%)", Content::percent, 7},
    {"Time", Content::time, 8},
    {"Calls", Content::count, 8},
    {"Avg", Content::time, 8},
    {"Min", Content::time, 8},
    {"Max", Content::time, 8},
    {"Name", Content::words, 4},
}};

struct Type {
  std::string_view text;
  std::string_view csv;
  std::string_view what_is_missing;
};
constexpr Type kRange = {"Range:", "Range:", "ranges"};
constexpr Type kGpu = {"GPU activities:", "GPU activities", "kernels"};
constexpr Type kApi = {"API calls:", "API calls", "API activities"};

using Rows = std::vector<const Row*>;

Rows timed_rows(std::initializer_list<const std::vector<Row>*> tables) {
  Rows rows;
  for (const std::vector<Row>* table : tables) {
    if (table == nullptr) continue;
    for (const Row& row : *table) {
      if (row.durations.count() > 0) rows.push_back(&row);
    }
  }
  std::ranges::sort(rows,
                    [](const Row* left, const Row* right) { return comes_before(*left, *right); });
  return rows;
}

Table table_with_units_for(const Rows& rows, const Style& style) {
  std::array<Column, kFields> columns = kColumns;
  for (const Row* row : rows) {
    const Durations& time = row->durations;
    for (const auto& [field, value] : {std::pair(kTotal, time.total()),
                                       {kAverage, time.average()},
                                       {kMin, time.min()},
                                       {kMax, time.max()}}) {
      columns[field].largest = std::max(columns[field].largest, value);
    }
  }
  return {columns, style};
}

void append_section(std::string& out, const Table& table, const Type& type, const Rows& rows,
                    const Style& style) {
  double total = 0;
  std::vector<std::string> names;
  for (const Row* row : rows) {
    total += static_cast<double>(row->durations.total());
    names.push_back(printable(row->shown_name(style.demangle)));
  }
  if (const std::optional<std::size_t> width = table.name_width()) names = shorten(names, *width);

  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Durations& time = rows[index]->durations;
    const double share = total > 0 ? static_cast<double>(time.total()) / total * 100 : 0;
    const std::string_view label = index == 0 ? type.text : "";
    const std::array<Cell, kFields> cells = {style.csv ? type.csv : label,
                                             share,
                                             time.total(),
                                             time.count(),
                                             time.average(),
                                             time.min(),
                                             time.max(),
                                             std::string_view(names[index])};
    table.append_row(out, cells);
  }
}

}  // namespace

std::string summary_table(const SummaryParts& parts, const Style& style) {
  const Rows gpu = timed_rows({parts.kernels, parts.copies});
  const Rows api = timed_rows({parts.api_calls});
  // As in nvprof, the GPU rows choose the units. Without any, the API rows do, but not in a range.
  const Table table =
      table_with_units_for(gpu.empty() && parts.range == nullptr ? api : gpu, style);

  std::string out;
  bool has_header = false;
  const auto add = [&](const Type& type, const Rows& rows) {
    if (rows.empty()) {
      out += fmt::format("No {} were profiled{}.\n", type.what_is_missing,
                         parts.range != nullptr ? " in this range" : "");
      return;
    }
    if (!std::exchange(has_header, true)) table.append_header(out);
    append_section(out, table, type, rows, style);
  };
  if (parts.range != nullptr) add(kRange, {parts.range});
  if (parts.kernels != nullptr) add(kGpu, gpu);
  if (parts.api_calls != nullptr) add(kApi, api);
  return out;
}

}  // namespace gprof_lite::reporters::text
