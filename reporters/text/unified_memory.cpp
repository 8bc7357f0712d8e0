#include "reporters/text/unified_memory.h"

#include <fmt/format.h>

#include <array>

#include "reporters/text/messages.h"
#include "reporters/text/table.h"

namespace gprof_lite::reporters::text {
namespace {

using Statistics = UnifiedMemoryStatistics;

constexpr Column kColumns[] = {
    {"Count", Content::count, 8},      {"Avg Size", Content::size, 8},
    {"Min Size", Content::size, 8},    {"Max Size", Content::size, 8},
    {"Total Size", Content::size, 10}, {"Total Time", Content::time, 10},
    {"Name", Content::words, 4},
};

std::string tally_line(const Statistics::RowKind& kind, const Statistics::Tally& tally) {
  const auto size = [&kind](std::uint64_t bytes) { return kind.has_size ? Cell(bytes) : Cell(); };
  const std::array<Cell, std::size(kColumns)> cells = {tally.count,
                                                       size(tally.bytes / tally.count),
                                                       size(tally.min_bytes),
                                                       size(tally.max_bytes),
                                                       size(tally.bytes),
                                                       kind.has_time ? Cell(tally.time) : Cell(),
                                                       kind.label};
  return row_line(kColumns, cells);
}

}  // namespace

std::string unified_memory_block(const ProcessReport& process) {
  if (!process.unified_memory || process.unified_memory->empty()) return "";
  std::string lines = '\n' + message_line(process.pid, "Unified Memory profiling result:");
  for (const auto& [id, rows] : process.unified_memory->devices()) {
    const auto device = process.devices.find(id);
    const std::string name = device != process.devices.end() ? device->second : "Unknown";
    lines += fmt::format("Device \"{} ({})\"\n", printable(name), id) + header_line(kColumns);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      if (rows[index].count > 0) lines += tally_line(Statistics::kRows[index], rows[index]);
    }
  }
  const Statistics::CpuTotals& totals = process.unified_memory->cpu_totals();
  for (std::size_t index = 0; index < totals.size(); ++index) {
    if (totals[index] > 0) {
      lines += fmt::format("{}: {}\n", Statistics::kCpuTotals[index].label, totals[index]);
    }
  }
  return lines;
}

}  // namespace gprof_lite::reporters::text
