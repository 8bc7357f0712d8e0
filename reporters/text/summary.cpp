#include "reporters/text/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "analysis/shorten.h"
#include "base/text.h"
#include "reporters/text/table.h"
#include "reporters/trimmed_rows.h"

namespace gprof_lite::reporters::text {
namespace {

enum : std::uint8_t {
  kType,
  kShare,
  kTotal,
  kCalls,
  kAverage,
  kMin,
  kMax,
  kMedian,
  kP99,
  kDeviation,
  kProcesses,
  kLeast,
  kMean,
  kMost,
  kSlowest,
  kName,
  kFields
};

constexpr std::array<Column, kFields> kColumns = {{
    {"Type", Content::words, 16},
    {"Time(%)", Content::percent, 7},
    {"Time", Content::time, 8},
    {"Calls", Content::count, 8},
    {"Avg", Content::time, 8},
    {"Min", Content::time, 8},
    {"Max", Content::time, 8},
    {"Median", Content::time, 8, false},
    {"P99", Content::time, 8, false},
    {"StdDev", Content::time, 8, false},
    {"Procs", Content::count, 5, false},
    {"Least", Content::time, 8, false},
    {"Mean", Content::time, 8, false},
    {"Most", Content::time, 8, false},
    {"Slowest", Content::words, 7, false},
    {"Name", Content::words, 4},
}};

struct Type {
  std::string_view text;
  std::string_view csv;
  std::string_view what_is_missing;
  std::string_view row;  // empty if its rows are not trimmed here
};
constexpr Type kRange = {"Range:", "Range:", "ranges"};
constexpr Type kGpu = {"GPU activities:", "GPU activities", "kernels", "GPU row"};
constexpr Type kApi = {"API calls:", "API calls", "API activities", "API row"};

struct Entry {
  const Row* row;
  const merge::Spread* spread = nullptr;  // of a merged row
  std::string_view slowest;
};
using Entries = std::vector<Entry>;

struct Section {
  const Type& type;
  const Entries& entries;
  bool has_shares = true;
};

template <class AnyRow>
Entries timed_entries(std::initializer_list<const std::vector<AnyRow>*> tables, auto entry_of) {
  Entries entries;
  for (const std::vector<AnyRow>* table : tables) {
    if (table == nullptr) continue;
    for (const AnyRow& row : *table) {
      if (row.durations.count() > 0) entries.push_back(entry_of(row));
    }
  }
  std::ranges::sort(entries, comes_before,
                    [](const Entry& entry) -> const Row& { return *entry.row; });
  return entries;
}

Entries plain_entries(std::initializer_list<const std::vector<Row>*> tables) {
  return timed_entries(tables, [](const Row& row) { return Entry{&row}; });
}

Entry merged_entry(const merge::MergedRow& row, const merge::Members& members) {
  return {&row, &row.spread, members.name(row.spread.slowest)};
}

Entries merged_entries(std::initializer_list<const std::vector<merge::MergedRow>*> tables,
                       const merge::Members& members) {
  return timed_entries(
      tables, [&members](const merge::MergedRow& row) { return merged_entry(row, members); });
}

Table table_for(const std::vector<Section>& sections, const Entries& choose_units,
                const Style& style) {
  std::array<Column, kFields> columns = kColumns;
  for (const auto field : {kMedian, kP99, kDeviation}) columns[field].shown = style.trim.stats;
  for (const Entry& entry : choose_units) {
    const Durations& time = entry.row->durations;
    // The columns of the spread are read against each other, so they share a unit.
    const trace::Nanoseconds most = entry.spread != nullptr ? entry.spread->most : 0;
    for (const auto& [field, value] : {std::pair(kTotal, time.total()),
                                       {kAverage, time.average()},
                                       {kMin, time.min()},
                                       {kMax, time.max()},
                                       {kMedian, time.percentile(50)},
                                       {kP99, time.percentile(99)},
                                       {kDeviation, time.standard_deviation()},
                                       {kLeast, most},
                                       {kMean, most},
                                       {kMost, most}}) {
      columns[field].largest = std::max(columns[field].largest, value);
    }
  }
  for (const Section& section : sections) {
    for (const Entry& entry : section.entries) {
      if (entry.spread == nullptr) continue;
      for (std::size_t field = kProcesses; field <= kSlowest; ++field) columns[field].shown = true;
      columns[kSlowest].width = std::max(columns[kSlowest].width, entry.slowest.size());
    }
  }
  return {columns, style};
}

Entries shown_entries(const Section& section, const Style& style) {
  if (section.type.row.empty()) return section.entries;
  std::vector<Trim::Candidate> candidates;
  candidates.reserve(section.entries.size());
  for (const Entry& entry : section.entries) candidates.push_back(candidate_of(*entry.row, style));
  Entries shown;
  for (const std::size_t index : style.trim.choose(candidates))
    shown.push_back(section.entries[index]);
  return shown;
}

double time_of(const Entries& entries) {
  double total = 0;
  for (const Entry& entry : entries) total += static_cast<double>(entry.row->durations.total());
  return total;
}

std::string rest_of(const Section& section, const Entries& shown) {
  const double total = time_of(section.entries);
  return fmt::format("{} with {:.2f}% of the time",
                     counted(section.entries.size() - shown.size(), section.type.row),
                     total > 0 ? std::max(total - time_of(shown), 0.0) / total * 100 : 0);
}

void append_section(std::string& out, const Table& table, const Section& section,
                    const Entries& shown, const Style& style) {
  const double total = time_of(section.entries);
  std::vector<std::string> names;
  for (const Entry& entry : shown)
    names.push_back(printable(entry.row->shown_name(style.demangle)));
  if (const std::optional<std::size_t> width = table.name_width()) names = shorten(names, *width);

  for (std::size_t index = 0; index < names.size(); ++index) {
    const Entry& entry = shown[index];
    const Durations& time = entry.row->durations;
    const double share = total > 0 ? static_cast<double>(time.total()) / total * 100 : 0;
    const std::string_view label = index == 0 ? section.type.text : "";
    std::array<Cell, kFields> cells = {style.csv ? section.type.csv : label,
                                       section.has_shares ? Cell(share) : Cell(),
                                       time.total(),
                                       time.count(),
                                       time.average(),
                                       time.min(),
                                       time.max()};
    if (style.trim.stats) {
      cells[kMedian] = time.percentile(50);
      cells[kP99] = time.percentile(99);
      cells[kDeviation] = time.standard_deviation();
    }
    if (const merge::Spread* spread = entry.spread) {
      cells[kProcesses] = std::uint64_t{spread->processes};
      cells[kLeast] = spread->least;
      cells[kMean] = spread->mean();
      cells[kMost] = spread->most;
      cells[kSlowest] = entry.slowest;
    }
    cells[kName] = std::string_view(names[index]);
    table.append_row(out, cells);
  }
}

std::string table_of(const std::vector<Section>& sections, const Entries& choose_units,
                     std::string_view where, const Style& style, Subject subject = std::nullopt) {
  const Table table = table_for(sections, choose_units, style);
  std::string out;
  std::vector<std::string> left_out;
  bool has_header = false;
  for (const Section& section : sections) {
    if (section.entries.empty()) {
      out += fmt::format("No {} were profiled{}.\n", section.type.what_is_missing, where);
      continue;
    }
    const Entries shown = shown_entries(section, style);
    if (shown.size() < section.entries.size()) left_out.push_back(rest_of(section, shown));
    if (!shown.empty() && !std::exchange(has_header, true)) table.append_header(out);
    append_section(out, table, section, shown, style);
  }
  if (!left_out.empty()) {
    out += message_line(subject, style.trim.left_out(fmt::format("{}", fmt::join(left_out, "; "))));
  }
  return out;
}

}  // namespace

std::string summary_table(const SummaryParts& parts, const Style& style) {
  const bool in_range = parts.range != nullptr;
  const Entries range = {{parts.range}};
  const Entries gpu = plain_entries({parts.kernels, parts.copies});
  const Entries api = plain_entries({parts.api_calls});
  std::vector<Section> sections;
  sections.reserve(3);  // or GCC 13 sees an overflow where there is none
  if (in_range) sections.push_back({kRange, range});
  if (parts.kernels != nullptr) sections.push_back({kGpu, gpu});
  if (parts.api_calls != nullptr) sections.push_back({kApi, api});
  // As in nvprof, the GPU rows choose the units. Without any, the API rows do, but not in a range.
  return table_of(sections, gpu.empty() && !in_range ? api : gpu, in_range ? " in this range" : "",
                  style, parts.subject);
}

std::string merged_table(const merge::MergedTables& tables, const merge::Members& members,
                         const Views& views, const Style& style) {
  const Entries gpu = merged_entries({&tables.kernels, &tables.copies}, members);
  const Entries api = merged_entries({&tables.api_calls}, members);
  std::vector<Section> sections;
  sections.reserve(2);  // as above
  if (views.gpu_summary) sections.push_back({kGpu, gpu});
  if (views.api_summary) sections.push_back({kApi, api});
  return table_of(sections, views.gpu_summary && !gpu.empty() ? gpu : api, "", style);
}

std::string merged_range_table(const std::vector<merge::MergedRow>& ranges,
                               const merge::Members& members, const Style& style) {
  Entries entries;
  for (const merge::MergedRow& row : ranges) entries.push_back(merged_entry(row, members));
  return table_of({{kRange, entries, false}}, entries, "", style);
}

}  // namespace gprof_lite::reporters::text
