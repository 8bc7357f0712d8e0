#include <fmt/format.h>

#include <array>
#include <ranges>

#include "base/text.h"
#include "reporters/text/blocks.h"
#include "reporters/text/numbers.h"

namespace gprof_lite::reporters::text {
namespace {

std::string notice(std::string_view text) { return message_line(std::nullopt, text); }

// One tree, whose roots have this depth.
std::string sampled_tree(std::span<const SectionRow> rows, std::size_t top, std::size_t time_column,
                         double threshold) {
  double total = 0;
  for (const SectionRow& row : rows)
    total += row.depth == top ? row.cells[time_column].number() : 0;
  const auto percent_of_row = [&](const SectionRow& row) {
    return total > 0 ? 100 * row.cells[time_column].number() / total : 0;
  };
  // From the last row up, so that each level knows whether more of it follows.
  std::vector<std::string> lines;
  std::vector<bool> continues;
  for (const SectionRow& row : std::views::reverse(rows)) {
    if (percent_of_row(row) < threshold) continue;
    const std::size_t depth = row.depth - top;
    continues.resize(depth + 1);
    std::string line = fmt::format("{:6.2f}%  {:>8}  ", percent_of_row(row),
                                   time_text(whole(row.cells[time_column].number())));
    for (std::size_t level = 0; level < depth; ++level) line += continues[level] ? "| " : "  ";
    continues[depth] = true;
    lines.push_back(line + printable(row.cells[0].text()) + '\n');
  }
  std::string out = "Time(%)      Time  Name\n";
  for (const std::string& line : std::views::reverse(lines)) out += line;
  return out;
}

}  // namespace

std::string cpu_profile_block(const Section& section, const std::vector<SectionRow>& rows,
                              const stacks::CpuProfileOptions& options, std::uint32_t frequency) {
  constexpr std::array kModes = {"bottom up", "top down", "flat"};
  const std::size_t time = section.column("time_ns");
  std::string out = '\n' + notice(fmt::format("CPU profiling result ({}):",
                                              kModes.at(static_cast<std::size_t>(options.mode))));
  if (!options.by_thread) out += sampled_tree(rows, 0, time, options.threshold);
  for (auto thread = rows.begin(); options.by_thread && thread != rows.end();) {
    const auto next =
        std::find_if(thread + 1, rows.end(), [](const SectionRow& row) { return row.depth == 0; });
    out += (thread == rows.begin() ? "" : "\n") + notice(thread->cells[0].text());
    out += sampled_tree({thread + 1, next}, 1, time, options.threshold);
    thread = next;
  }
  out += '\n';
  if (frequency != 0) out += notice(fmt::format("Data collected at {}Hz frequency", frequency));
  if (options.max_depth != 0) out += notice(fmt::format("Max stack depth: {}", options.max_depth));
  if (options.threshold > 0)
    out += notice(fmt::format("Percentage threshold: {}%", options.threshold));
  return out;
}

}  // namespace gprof_lite::reporters::text
