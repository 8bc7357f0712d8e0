#include "reporters/text/summary.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "reporters/text/messages.h"
#include "reporters/text/shorten.h"
#include "reporters/text/table.h"
#include "reporters/text/unified_memory.h"

namespace gprof_lite::reporters::text {
namespace {

constexpr Column kColumns[] = {
    {"Type", Content::words, 16}, {"Time(%)", Content::percent, 7}, {"Time", Content::time, 8},
    {"Calls", Content::count, 8}, {"Avg", Content::time, 8},        {"Min", Content::time, 8},
    {"Max", Content::time, 8},    {"Name", Content::words, 4},
};

struct Section {
  std::string_view title;
  std::string_view when_empty;
  std::vector<const Row*> rows;
};

std::vector<const Row*> timed_rows(std::initializer_list<const std::vector<Row>*> tables) {
  std::vector<const Row*> rows;
  for (const std::vector<Row>* table : tables) {
    for (const Row& row : *table) {
      if (row.durations.count() > 0) rows.push_back(&row);
    }
  }
  std::ranges::sort(rows,
                    [](const Row* left, const Row* right) { return comes_before(*left, *right); });
  return rows;
}

std::string section_lines(const Section& section, std::optional<std::size_t> name_width) {
  double total = 0;
  std::vector<std::string> names;
  for (const Row* row : section.rows) {
    total += static_cast<double>(row->durations.total());
    names.push_back(printable(row->name));
  }
  if (name_width) names = shorten(names, *name_width);

  std::string lines;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const Durations& time = section.rows[index]->durations;
    const double share = total > 0 ? static_cast<double>(time.total()) / total * 100 : 0;
    const std::array<Cell, std::size(kColumns)> cells = {index == 0 ? section.title : "",
                                                         share,
                                                         time.total(),
                                                         time.count(),
                                                         time.average(),
                                                         time.min(),
                                                         time.max(),
                                                         std::string_view(names[index])};
    lines += row_line(kColumns, cells);
  }
  return lines;
}

std::string table(const ProcessReport& process, std::optional<std::size_t> terminal_width) {
  const Section sections[] = {
      {"GPU activities:", "No kernels were profiled.\n",
       timed_rows({&process.kernels, &process.copies})},
      {"API calls:", "No API activities were profiled.\n", timed_rows({&process.api_calls})},
  };
  std::optional<std::size_t> name_width;
  if (terminal_width) {
    name_width = *terminal_width - std::min(*terminal_width, last_column_offset(kColumns));
  }
  std::string lines;
  bool has_header = false;
  for (const Section& section : sections) {
    if (section.rows.empty()) {
      lines += section.when_empty;
      continue;
    }
    if (!std::exchange(has_header, true)) lines += header_line(kColumns);
    lines += section_lines(section, name_width);
  }
  return lines;
}

}  // namespace

std::string summary(const ProcessReport& process, std::optional<std::size_t> terminal_width) {
  std::string warnings = warning_lines(process.pid, process.warnings);
  if (!process.traced) return warnings;
  return message_line(process.pid, "Profiling application: " + process.command) + warnings +
         message_line(process.pid, "Profiling result:") + table(process, terminal_width) +
         unified_memory_block(process);
}

}  // namespace gprof_lite::reporters::text
