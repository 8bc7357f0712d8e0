#include "launcher/output/partial_summary.h"

#include <fmt/format.h>

#include "analysis/merge/merger.h"
#include "reporters/text/merged.h"

namespace gprof_lite::launcher {
namespace {

namespace text = reporters::text;
// By the number of their connection. One that has ended is fetched when its turn comes.
using Processes = std::map<std::size_t, std::optional<analysis::ProcessReport>>;

// For readers that are busy. Signals are not forwarded meanwhile.
constexpr std::chrono::milliseconds kPatience{1000};

constexpr std::string_view kClosing = "End of the partial summary.";

// A trace cannot be read before it is whole, so a run that shows no summary gets the default one.
reporters::Views summary_views(reporters::Views views, bool merge) {
  views.gpu_trace = views.api_trace = views.openacc_trace = false;
  if (merge) views.summary_per_gpu = false;
  if (!views.any()) views.gpu_summary = views.api_summary = views.directives = true;
  return views;
}

// What has come from the processes, but is not in their figures.
struct Unread {
  std::uint64_t bytes = 0;
  std::size_t processes = 0;  // that have no figures at all

  [[nodiscard]] std::string warning() const {
    const std::uint64_t megabytes = bytes >> 20;
    if (megabytes == 0 && processes == 0) return "";
    std::string lacks = megabytes > 0 ? fmt::format("{} MB of records", megabytes) : "";
    if (processes > 0) {
      lacks += fmt::format("{}{} whole process{}", lacks.empty() ? "" : " and ", processes,
                           processes == 1 ? "" : "es");
    }
    return text::message_line(
        std::nullopt,
        "Warning: gprof-lite is behind, so this partial summary lacks " + lacks + '.');
  }
};

struct PartialSummary {
  std::shared_ptr<const Processes> processes;
  const EndedProcesses& ended;
  std::string heading;
  reporters::Views views;
  bool merge;
  Unread unread;

  void operator()(const reporters::Style& style, const Printer::WriteAbout& write) const {
    const std::string warning = unread.warning();
    if (!warning.empty()) write(std::nullopt, warning);
    if (processes->empty()) {
      write(std::nullopt,
            text::message_line(std::nullopt, fmt::format("{}: nothing has been {} yet.", heading,
                                                         warning.empty() ? "profiled" : "read")));
    } else if (merge) {
      print_merged(style, std::bind_front(write, std::nullopt));
    } else {
      for_each([&](const auto& one) { print_one(one, style, std::bind_front(write, one.pid)); });
    }
  }

  void for_each(const std::function<void(const analysis::ProcessReport&)>& visit) const {
    for (const auto& [number, running] : *processes) {
      if (running) {
        visit(*running);
      } else if (const EndedProcess process = ended.get(number); process.profiled) {
        visit(process.report);
      }
    }
  }

  void print_one(const analysis::ProcessReport& process, const reporters::Style& style,
                 const Write& write) const {
    write(text::message_line(process.pid, heading + ": " + process.command) +
          text::warning_lines(process.pid, process.warnings));
    reporters::print_results(process, process.pid, views, style, write, "Partial result:");
    write(text::message_line(process.pid, kClosing));
  }

  void print_merged(const reporters::Style& style, const Write& write) const {
    analysis::merge::Merger merger;
    for_each([&merger](const auto& process) { merger.add(process); });
    const auto merged = std::move(merger).finish();
    write(text::message_line(std::nullopt, heading + ':') + text::member_warning_lines(*merged));
    text::print_merged(*merged, false, views, style, write);
    write(text::message_line(std::nullopt, kClosing));
  }
};

}  // namespace

void print_partial_summary(Receiver& receiver, const EndedProcesses& ended,
                           std::chrono::duration<double> elapsed, const Options& options,
                           Printer& printer) {
  const auto processes = std::make_shared<Processes>();
  for (const std::size_t number : ended.profiled_numbers()) (*processes)[number];
  Unread unread{.bytes = receiver.unread()};
  const Clock::time_point deadline = Clock::now() + kPatience;
  for (Connection& connection : receiver.connections()) {
    const auto copy = [&](const analysis::ProcessStatistics& process) {
      if (process.profiled()) (*processes)[connection.number()] = process.report_so_far();
    };
    const Clock::duration patience =
        std::max<Clock::duration>(deadline - Clock::now(), kPatience / 50);
    if (!connection.is_started() || !connection.inspect(copy, patience)) ++unread.processes;
  }
  printer.print_in_background(PartialSummary{
      processes, ended, fmt::format("Partial summary after {:.1f} s", elapsed.count()),
      summary_views(options.views, options.merge), options.merge, unread});
}

}  // namespace gprof_lite::launcher
