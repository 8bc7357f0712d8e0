#include "reporters/json.h"

#include <nlohmann/json.hpp>

namespace gprof_lite::reporters {
namespace {

using Json = nlohmann::ordered_json;
using UnifiedMemory = UnifiedMemoryStatistics;

constexpr int kSchema = 1;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

void add_times(const Row& row, Json& object) {
  const Durations& durations = row.durations;
  object["calls"] = durations.count();
  object["untimed"] = row.untimed;
  const bool timed = durations.count() > 0;
  object["total_ns"] = timed ? Json(durations.total()) : Json();
  object["avg_ns"] = timed ? Json(durations.average()) : Json();
  object["min_ns"] = timed ? Json(durations.min()) : Json();
  object["max_ns"] = timed ? Json(durations.max()) : Json();
  object["stddev_ns"] = timed ? Json(durations.standard_deviation()) : Json();
  object["p50_ns"] = timed ? Json(durations.percentile(50)) : Json();
  object["p99_ns"] = timed ? Json(durations.percentile(99)) : Json();
}

Json kernel(const Row& row) {
  Json object{{"name", row.name}, {"mangled_name", text_or_null(row.mangled_name)}};
  add_times(row, object);
  object["metrics"] = Json::object();
  return object;
}

Json copy(const Row& row) {
  Json object{{"name", row.name}};
  add_times(row, object);
  object["bytes"] = row.bytes;
  return object;
}

Json api_call(const Row& row) {
  Json object{{"name", row.name}};
  add_times(row, object);
  object["muted"] = row.muted;
  return object;
}

Json table(const std::vector<Row>& rows, Json (*convert)(const Row&)) {
  Json array = Json::array();
  for (const Row& row : rows) array.push_back(convert(row));
  return array;
}

Json tally(const UnifiedMemory::RowKind& kind, const UnifiedMemory::Tally& tally) {
  Json object{{"count", tally.count}};
  if (kind.has_size) {
    const bool any = tally.count > 0;
    object["bytes"] = tally.bytes;
    object["avg_bytes"] = any ? Json(tally.bytes / tally.count) : Json();
    object["min_bytes"] = any ? Json(tally.min_bytes) : Json();
    object["max_bytes"] = any ? Json(tally.max_bytes) : Json();
  }
  if (kind.has_time) object["total_ns"] = tally.time;
  return object;
}

Json unified_memory(const std::optional<UnifiedMemory>& statistics) {
  Json object;
  for (std::size_t index = 0; index < UnifiedMemory::kCpuTotals.size(); ++index) {
    object[std::string(UnifiedMemory::kCpuTotals[index].key)] =
        statistics ? Json(statistics->cpu_totals()[index]) : Json();
  }
  object["devices"] = Json::array();
  if (!statistics) return object;
  for (const auto& [id, rows] : statistics->devices()) {
    Json device{{"id", id}};
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const UnifiedMemory::RowKind& kind = UnifiedMemory::kRows[index];
      device[std::string(kind.key)] = tally(kind, rows[index]);
    }
    object["devices"].push_back(std::move(device));
  }
  return object;
}

Json process(const ProcessReport& report) {
  Json devices = Json::array();
  for (const auto& [id, name] : report.devices) {
    devices.push_back({{"id", id}, {"name", text_or_null(name)}});
  }
  return {{"pid", report.pid},
          {"host", text_or_null(report.host)},
          {"rank", report.rank ? Json(*report.rank) : Json()},
          {"command", text_or_null(report.command)},
          {"complete", report.complete()},
          {"devices", std::move(devices)},
          {"kernels", table(report.kernels, kernel)},
          {"copies", table(report.copies, copy)},
          {"api_calls", table(report.api_calls, api_call)},
          {"nvtx_ranges", Json::array()},
          {"unified_memory", unified_memory(report.unified_memory)}};
}

void add_warnings(const std::vector<Warning>& warnings, const Json& process, Json& array) {
  for (const Warning& warning : warnings) {
    array.push_back({{"code", warning.code}, {"process", process}, {"message", warning.message}});
  }
}

}  // namespace

std::string json_report(const RunReport& run) {
  Json warnings = Json::array();
  Json processes = Json::array();
  add_warnings(run.warnings, Json(), warnings);
  for (const ProcessReport& report : run.processes) {
    add_warnings(report.warnings, processes.size(), warnings);
    processes.push_back(process(report));
  }
  const Json document{{"schema", kSchema},
                      {"complete", run.complete()},
                      {"exit_status", run.exit_status},
                      {"origin_ns", std::to_string(run.origin)},
                      {"warnings", std::move(warnings)},
                      {"processes", std::move(processes)}};
  // ASCII only, so that it reads the same under any locale and no name can act on a terminal.
  return document.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace gprof_lite::reporters
