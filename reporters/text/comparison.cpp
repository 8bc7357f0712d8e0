#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/buffered_output.h"
#include "base/text.h"
#include "reporters/comparison.h"
#include "reporters/text/messages.h"
#include "reporters/text/table.h"

namespace gprof_lite::reporters {
namespace {

using namespace compare;
using text::Cell;
using text::Content;

// Each of the baseline's columns is followed by this run's.
enum Field : std::uint8_t {
  kType,
  kVerdict,
  kRegression,
  kChange,
  kNoise,
  kBaseTime,
  kTime,
  kBaseCalls,
  kCalls,
  kBaseSize,
  kSize,
  kName,
  kFields
};

constexpr std::array<text::Column, kFields> kColumns = {{
    {"Type", Content::words, 9},
    {"Verdict", Content::words, 11},
    {"Regression", Content::count, 0},
    {"Change", Content::percent, 7},
    {"Noise", Content::percent, 6},
    {"Base Time", Content::time, 9},
    {"Time", Content::time, 9},
    {"Base Calls", Content::count, 10},
    {"Calls", Content::count, 8},
    {"Base Size", Content::size, 9},
    {"Size", Content::size, 9},
    {"Name", Content::words, 0},
}};

text::Table table_for(const std::vector<const Entry*>& rows, const Style& style) {
  std::array<text::Column, kFields> columns = kColumns;
  std::uint64_t time = 0;
  std::uint64_t bytes = 0;
  for (const Entry* row : rows) {
    for (const std::optional<RowStatistics>* side : {&row->base, &row->now}) {
      if (!*side) continue;
      time = std::max(time, (*side)->total);
      bytes = std::max(bytes, (*side)->bytes);
    }
  }
  columns[kBaseTime].largest = columns[kTime].largest = time;
  columns[kBaseSize].largest = columns[kSize].largest = bytes;
  columns[kBaseSize].shown = columns[kSize].shown = style.csv || bytes > 0;
  columns[kRegression].shown = style.csv;
  return {columns, style};
}

void append_entry(std::string& out, const text::Table& table, const Entry& row,
                  std::string_view type, std::string_view name, bool csv) {
  std::string verdict(term_for(row.verdict).text);
  if (row.regression && !csv) {
    for (char& letter : verdict) letter = static_cast<char>(std::toupper(letter));
  }
  std::array<Cell, kFields> cells = {type, verdict, std::uint64_t{row.regression}};
  std::array<std::string, kFields> percents;
  const auto set_percent = [&](Field field, std::optional<double> fraction, auto as_text) {
    if (!fraction) return;
    percents[field] = csv ? fmt::format("{:.6f}", *fraction * 100) : as_text(*fraction);
    cells[field] = text::Formatted{percents[field]};
  };
  set_percent(kChange, csv ? row.change() : judged_change(row), change_text);
  set_percent(kNoise, csv ? row.noise : judged_noise(row), noise_text);
  for (std::size_t side = 0; side < 2; ++side) {
    const std::optional<RowStatistics>& run = side == 0 ? row.base : row.now;
    if (!run) continue;
    if (run->calls > 0) cells[kBaseTime + side] = run->total;
    if (row.kind != Kind::memory) cells[kBaseCalls + side] = run->operations();
    if (run->bytes > 0 || row.kind == Kind::memory) cells[kBaseSize + side] = run->bytes;
  }
  cells[kName] = name;
  table.append_row(out, cells);
}

}  // namespace

void print_comparison(const Comparison& comparison, const Style& style, const Write& write) {
  BufferedOutput out(write);
  const auto print_message = [&out](std::string_view message) {
    out += text::message_line(std::nullopt, message);
  };
  print_message(
      fmt::format("Comparison with {}{}:", comparison.baseline, baselines_text(comparison)));

  const Listing listing = list_rows(comparison, style.trim, style.csv);
  std::vector<const Entry*> rows = listing.rows;
  std::ranges::copy(summary_rows(comparison), std::back_inserter(rows));
  const text::Table table = table_for(rows, style);
  const std::vector<std::string> names = display_names(rows, table.name_width());

  if (!rows.empty()) table.append_header(out.lines());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Entry& row = *rows[index];
    append_entry(out.lines(), table, row,
                 index < listing.rows.size() ? term_for(row.kind).text : summary_type(row),
                 names[index], style.csv);
  }
  if (listing.left_out > 0)
    print_message(fmt::format("Left out by --top: {}.", counted(listing.left_out, "row")));
  if (!comparison.lines.empty()) print_message("Lines that took longer:");
  for (const SlowerLine& line : comparison.lines)
    print_message(fmt::format("  {}: {}", line.change(), line.now.place.label()));
  if (comparison.memory && !comparison.memory->lines.empty()) {
    print_message("Lines that hold more memory at the peak:");
    for (const LargerLine& line : comparison.memory->lines)
      print_message(fmt::format("  {}: {}", line.change(), line.now.place.label()));
  }
  for (const std::string& note : comparison.notes) print_message("Note: " + note);
  print_message(verdict_counts(comparison));
  // A failed --fail-above check prints its conclusion as an error instead.
  if (comparison.passed() || !comparison.fails_on_regression) print_message(conclusion(comparison));
  out.flush();
}

}  // namespace gprof_lite::reporters
