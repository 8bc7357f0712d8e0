#include "reporters/html/summary.h"

#include <functional>
#include <utility>

#include "analysis/advice/advice.h"
#include "base/buffered_output.h"
#include "reporters/json/sections.h"

namespace gprof_lite::reporters::html {
namespace {

using json::Json;

constexpr std::size_t kBins = 32;

Json messages_of(const std::vector<Warning>& warnings) {
  Json array = Json::array();
  for (const Warning& warning : warnings) {
    array.push_back({{"message", warning.message}, {"incomplete", warning.makes_incomplete}});
  }
  return array;
}

Json migrations_of(const ProcessReport& process) {
  using Statistics = UnifiedMemoryStatistics;
  Json rows = Json::array();
  if (!process.unified_memory) return rows;
  for (const auto& [device, tallies] : process.unified_memory->devices()) {
    for (std::size_t index = 0; index < tallies.size(); ++index) {
      const Statistics::RowKind& kind = Statistics::kRows[index];
      if (tallies[index].count == 0) continue;
      rows.push_back({{"name", kind.label},
                      {"place", process.objects.device(device)},
                      {"calls", tallies[index].count},
                      {"bytes", kind.has_size ? Json(tallies[index].bytes) : Json()},
                      {"total_ns", kind.has_time ? Json(tallies[index].time) : Json()}});
    }
  }
  for (std::size_t index = 0; index < Statistics::kCpuTotals.size(); ++index) {
    if (const std::uint64_t count = process.unified_memory->cpu_totals()[index]; count > 0) {
      rows.push_back(
          {{"name", Statistics::kCpuTotals[index].label}, {"place", "CPU"}, {"calls", count}});
    }
  }
  return rows;
}

Json range_row(const ProcessReport& process, const NvtxReport& nvtx, const nvtx::Range& range) {
  const Row row = row_of(range);
  std::string place(process.objects.thread(range.thread));
  if (place.empty()) place = "Thread " + std::to_string(range.thread);
  if (const std::string& domain = nvtx.domains.at(range.domain); !domain.empty()) {
    place += ", " + domain;
  }
  trace::Nanoseconds gpu_time = 0;
  for (const auto& [operation, tally] : range.work) {
    if (operation.kind() == Operation::Kind::call) continue;
    gpu_time = saturating_add(gpu_time, tally.durations.total());
  }
  Json object{{"name", row.name}, {"place", place}, {"gpu_ns", gpu_time}};
  json::add_times(row, object);
  return object;
}

// One row at a time, since there can be many. `object_of` gives all but the histogram.
void write_table(std::string_view key, const auto& rows, const auto& object_of,
                 const auto& durations_of, BufferedOutput& out) {
  out.lines().append(",\"").append(key) += "\":[";
  std::string_view separator;
  for (const auto& row : rows) {
    Json object = object_of(row);
    Json& bins = object["histogram"] = Json::array();
    for (const Durations::Bin& bin : std::invoke(durations_of, row).histogram(kBins)) {
      bins.push_back({bin.least, bin.most, bin.count});
    }
    out.lines().append(std::exchange(separator, ",")) += json::dump(object);
  }
  out += "]";
}

void write_unclosed(const Json& object, BufferedOutput& out) {
  std::string text = json::dump(object);
  text.pop_back();
  out += text;
}

void write_process(const timeline::Process& process, const Style& style, BufferedOutput& out) {
  const ProcessReport& report = *process.report;
  write_unclosed({{"name", process.name},
                  {"command", report.command},
                  {"devices", json::devices(report.devices)},
                  {"warnings", messages_of(report.warnings)},
                  {"unified_memory", migrations_of(report)}},
                 out);
  out += R"(,"advice":)" + (report.advice ? json::to_json(*report.advice) : "null");
  json::for_each_table(report, style,
                       [&](const char* key, const auto& rows, const auto& object_of) {
                         write_table(key, rows, object_of, &Row::durations, out);
                       });
  const NvtxReport none;
  const NvtxReport& nvtx = report.nvtx ? *report.nvtx : none;
  write_table(
      "nvtx_ranges", nvtx.ranges,
      [&](const nvtx::Range* range) { return range_row(report, nvtx, *range); },
      &nvtx::Range::durations, out);
  out += "}";
}

}  // namespace

void write_summary(const RunReport& run, const timeline::Timeline& timeline, const Style& style,
                   const Write& write) {
  BufferedOutput out(write);
  write_unclosed({{"complete", run.complete()},
                  {"exit_status", run.exit_status ? Json(*run.exit_status) : Json()},
                  {"origin_ns", std::to_string(timeline.origin)},
                  {"warnings", messages_of(timeline.warnings)}},
                 out);
  out += R"(,"processes":[)";
  for (const timeline::Process& process : timeline.processes) {
    if (&process != timeline.processes.data()) out += ",";
    write_process(process, style, out);
  }
  out += "]}";
  out.flush();
}

}  // namespace gprof_lite::reporters::html
