#include "reporters/text/critical_path.h"

#include <fmt/format.h>

#include <utility>

#include "analysis/advice/format.h"
#include "reporters/text/table.h"

namespace gprof_lite::reporters::text {
namespace {

using critical_path::TraceRow;
using critical_path::WhatIf;

constexpr Column kOnPathColumn{"Critical path", Content::time, 13};
constexpr Column kWaitingColumn{"Waiting time", Content::time, 12};
constexpr std::size_t kListedMatches = 3;

std::string dependency_title(Subject subject) {
  return '\n' + message_line(subject, "Dependency Analysis:");
}

std::vector<std::string> fitted(std::vector<std::string> names, const Table& table) {
  for (std::string& name : names) name = printable(name);
  const std::optional<std::size_t> width = table.name_width();
  return width ? shorten(names, *width) : names;
}

std::string match_lines(const WhatIf::Pattern& pattern, Subject subject) {
  const std::span matches(pattern.matches);
  std::string lead = fmt::format("  {}={} matches ", pattern.text, pattern.factor);
  if (matches.empty()) return message_line(subject, lead + "nothing in this process");
  std::string lines;
  for (const WhatIf::Match& match : matches.first(std::min(matches.size(), kListedMatches))) {
    const std::string name = match.kind == "kernel" ? advice::short_kernel_name(match.name)
                                                    : advice::short_name(match.name);
    lines += message_line(
        subject, fmt::format("{}{} {}{}", std::exchange(lead, "    and "), match.kind, name,
                             match.count != 0 ? " (" + counted(match.count, "time") + ')' : ""));
  }
  if (matches.size() > kListedMatches)
    lines += message_line(subject, fmt::format("{}{} more", lead, matches.size() - kListedMatches));
  return lines;
}

std::string times_table(const std::vector<WhatIf::Times>& rows, const Style& style) {
  Column columns[] = {{"Recorded", Content::time, 9},
                      {"Predicted", Content::time, 9},
                      {"Change(%)", Content::words, 9},
                      {"Name", Content::words, 0}};
  std::vector<std::string> names;
  for (const WhatIf::Times& row : rows) {
    columns[0].largest = columns[1].largest =
        std::max({columns[0].largest, row.recorded, row.predicted});
    names.push_back(row.name);
  }
  const Table table(columns, style);
  names = fitted(std::move(names), table);
  std::string out;
  table.append_header(out);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const WhatIf::Times& row = rows[index];
    const double percent = percent_of(row.predicted, row.recorded) - 100;
    const std::string change =
        style.csv ? fmt::format("{:.6f}", percent) : fmt::format("{:+.2f}%", percent);
    const Cell cells[] = {row.recorded, row.predicted,
                          row.recorded != 0 ? Cell(Formatted{change}) : Cell(), names[index]};
    table.append_row(out, cells);
  }
  return out;
}

std::string verdict(const WhatIf::Times& wall, const std::optional<WhatIf::Times>& step) {
  const auto amount = [](const WhatIf::Times& times) {
    return advice::format_time(static_cast<trace::Nanoseconds>(std::abs(times.saving())));
  };
  if (wall.saving() == 0)
    return "The run would take as long as it did: nothing that changes holds it up.";
  const WhatIf::Times each = step.value_or(WhatIf::Times{});
  const bool agrees = each.saving() != 0 && (each.saving() > 0) == (wall.saving() > 0);
  return fmt::format("The run would {} {}{}.", wall.saving() > 0 ? "save" : "lose", amount(wall),
                     agrees ? ", and each step " + amount(each) : "");
}

}  // namespace

std::string dependency_block(const Section& section, const std::vector<SectionRow>& rows,
                             Subject subject, const Style& style) {
  const auto time_in = [&section](const SectionRow& row, std::string_view key) {
    return std::get<std::uint64_t>(row.cells[section.column(key)].value);
  };
  Column columns[] = {{"Critical path(%)", Content::percent, 16},
                      kOnPathColumn,
                      kWaitingColumn,
                      {"Name", Content::words, 4}};
  std::uint64_t total = 0;
  for (const SectionRow& row : section.rows())
    total = saturating_add(total, time_in(row, "time_ns"));
  columns[1].largest = columns[2].largest = total;
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const SectionRow& row : rows)
    names.emplace_back(row.cells[critical_path::kNvprofName].text());
  const Table table(columns, style);
  names = fitted(std::move(names), table);
  std::string out = dependency_title(subject);
  table.append_header(out);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const std::uint64_t time = time_in(rows[index], "time_ns");
    const Cell cells[] = {percent_of(time, total), time, time_in(rows[index], "waiting_ns"),
                          names[index]};
    table.append_row(out, cells);
  }
  return out;
}

void print_dependency_trace(const critical_path::Report& report, Subject subject,
                            const Style& style, BufferedOutput& out) {
  Column columns[] = {{"Start", Content::time, 8},
                      {"Duration", Content::time, 8},
                      kOnPathColumn,
                      kWaitingColumn,
                      {"Name", Content::words, 4}};
  // nvprof counts from 1970, which in text makes every start "1.8e+09s".
  std::optional<trace::Nanoseconds> origin;
  if (style.csv) origin = 0;
  report.for_each_row([&](const TraceRow& row) {
    origin = origin.value_or(row.time.start);
    if (!style.csv) columns[0].largest = row.time.start - *origin;
    columns[1].largest = columns[3].largest = std::max(columns[1].largest, row.time.duration());
  });
  columns[2].largest = report.length;
  const Table table(columns, style);
  std::string text = dependency_title(subject);
  table.append_header(text);
  report.for_each_row([&](const TraceRow& row) {
    if (!style.trim.matches(row.nvprof_name)) return;
    const Cell cells[] = {row.time.start - *origin, row.time.duration(), row.on_path, row.waiting,
                          row.nvprof_name};
    table.append_row(text, cells);
    out += text;
    text.clear();
  });
  out += text;
}

std::string what_if_block(const WhatIf& what_if, Subject subject, const Style& style) {
  if (!what_if.wall) return "";
  std::string out = '\n' + message_line(subject, "What-if result:");
  for (const WhatIf::Pattern& pattern : what_if.patterns) out += match_lines(pattern, subject);
  out += message_line(subject, verdict(*what_if.wall, what_if.step));
  std::vector<WhatIf::Times> totals{*what_if.wall};
  if (what_if.step) totals.push_back(*what_if.step);
  out += times_table(totals, style);
  out += '\n' +
         message_line(subject, what_if.step
                                   ? "What holds a step up, by its time on the critical path:"
                                   : "What holds the run up, by its time on the critical path:");
  return out + times_table(what_if.path, style);
}

}  // namespace gprof_lite::reporters::text
