#include "reporters/text/merged.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "reporters/text/blocks.h"
#include "reporters/text/numbers.h"
#include "reporters/trimmed_rows.h"

namespace gprof_lite::reporters::text {
namespace {

using merge::MergedReport;

std::string line(std::string_view text) { return message_line(std::nullopt, text); }

std::string heading(const MergedReport& merged, bool complete) {
  std::set<std::string_view> hosts;
  std::vector<std::uint32_t> ranks;
  for (const merge::Member& member : merged.members.all()) {
    hosts.insert(member.host);
    if (member.rank) ranks.push_back(*member.rank);
  }
  std::string text = fmt::format("Merged result{}: {}", complete ? "" : " (incomplete)",
                                 counted(merged.members.all().size(), "process", "processes"));
  if (!hosts.contains("")) text += " on " + counted(hosts.size(), "host");
  if (!ranks.empty()) text += ", " + merge::name_ranks(merge::runs_of(std::move(ranks)));
  return line(text);
}

std::string slowest_lines(const merge::Slowest& slowest, const merge::Members& members) {
  // In the order of Measure.
  constexpr std::string_view kMeasures[] = {"GPU time", "GPU time outside NCCL kernels",
                                            "time in API calls", "time outside MPI calls"};
  const Spread& spread = slowest.spread;
  std::string text = fmt::format("Slowest by total {}: {} with {}",
                                 kMeasures[static_cast<std::size_t>(slowest.measure)],
                                 members.full_name(spread.slowest), time_text(spread.max));
  if (spread.processes > 1 && spread.min == spread.max) {
    text += fmt::format(", in a tie of {}", spread.processes);
  } else if (spread.processes > 1) {
    text += fmt::format("; the mean is {}, and {} has the least, {}", time_text(spread.mean()),
                        members.name(spread.fastest), time_text(spread.min));
  }
  return line(text + ".") +
         line(
             "Least, Mean and Most compare the Time of the processes that have the row. In a "
             "collective, the longest is the one that waited for the others.");
}

void print_ranges(const MergedReport& merged, const Style& style, BufferedOutput& out) {
  const std::vector<const merge::MergedRange*> ranges = shown_ranges(merged, style);
  const std::size_t all = merged.ranges.sorted().size();
  if (all > 0) out += '\n' + line("NVTX result:");
  for (auto next = ranges.begin(); next != ranges.end();) {
    const std::string& domain = (*next)->domain;
    std::vector<Row> rows;
    std::string inferred;
    for (; next != ranges.end() && (*next)->domain == domain; ++next) {
      rows.push_back(row_of(**next));
      inferred += inferred_line(rows.back().name, merged.tables((*next)->inferred), {}, style);
    }
    if (style.trim.sort_key().empty()) std::ranges::sort(rows, comes_before);
    out += line(fmt::format("  Domain \"{}\"", or_unnamed(domain)));
    out += merged_range_table(rows, merged.members, style) + inferred;
  }
  if (ranges.size() < all) out += line(style.trim.left_out(counted(all - ranges.size(), "range")));
}

void print_ranks(const ranks::Report& report, const Style& style, BufferedOutput& out) {
  out += '\n' + line("Across ranks:");
  for (const std::string& finding : report.findings) out += line(finding);
  out += warning_lines(std::nullopt, report.caveats);
  // People have the findings instead.
  Views views;
  if (style.csv) views.sections.insert(ranks::kStragglers);
  SectionPrinter{{}, false, {}, nullptr, std::nullopt, views, style}.print(report.sections, false,
                                                                           out);
}

}  // namespace

std::string member_warning_lines(const MergedReport& merged) {
  std::string lines;
  for (const merge::SharedWarning& warning : merged.member_warnings) {
    lines += line(fmt::format("{}{}: {}", label_of(warning), merged.members.list(warning.members),
                              warning.message));
  }
  return lines;
}

void print_merged(const MergedReport& merged, bool complete, const Views& views, const Style& style,
                  const Write& write) {
  if (!merged.traced) return;
  BufferedOutput out(write);
  out += heading(merged, complete);
  // The estimates take the place of what the bursts traced.
  if (merged.has_unsampled || !views.by_default)
    out += summary_table(merged, views, std::nullopt, style, nullptr, &merged.members);
  if (merged.slowest) out += slowest_lines(*merged.slowest, merged.members);
  ObjectNames devices;
  for (const auto& [id, model] : merged.devices) {
    if (!model.empty()) devices.add_device(id, model);
  }
  if (views.gpu_summary) out += sensor_block(merged.sections, devices, std::nullopt, style);
  if (views.gpu_summary && merged.unified_memory) {
    out += unified_memory_block(*merged.unified_memory, devices, std::nullopt, style);
  }
  print_ranges(merged, style, out);
  const SectionPrinter sections{merged.kernels, true, devices, nullptr, std::nullopt, views, style};
  if (has_sections(merged.sections, views, true)) out += "\n";
  for (const bool leading : {true, false}) sections.print(merged.sections, leading, out);
  if (merged.across_ranks) print_ranks(*merged.across_ranks, style, out);
  out.flush();
}

}  // namespace gprof_lite::reporters::text
