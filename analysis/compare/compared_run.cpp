#include "analysis/compare/compared_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/memory/tables.h"
#include "analysis/names.h"
#include "analysis/stacks/sites.h"
#include "analysis/steps/steps.h"
#include "trace/collectives.h"

namespace gprof_lite::analysis::compare {
namespace {

ReportedRow as_reported(const Tally& row) {
  const Durations& time = row.durations;
  if (time.count() == 0) return {{.untimed = row.untimed, .bytes = row.bytes}};
  return {{time.count(), row.untimed, row.bytes, time.total(), time.min(), time.max()},
          time.standard_deviation(),
          deciles_of(time),
          time.percentile(99)};
}

trace::Nanoseconds page_fault_time(const UnifiedMemoryStatistics& statistics) {
  const auto& kinds = UnifiedMemoryStatistics::kRows;
  const auto index = static_cast<std::size_t>(
      std::ranges::find(kinds, "gpu_page_fault_groups", &UnifiedMemoryStatistics::RowKind::key) -
      kinds.begin());
  trace::Nanoseconds time = 0;
  for (const auto& [device, rows] : statistics.devices())
    time = saturating_add(time, rows[index].time);
  return time;
}

void add_gpu_rows(const Tables& source, Process& process, RowStatistics* range_work) {
  for (const Row& row : source.kernels)
    process.add_kernel(row.shown_name(false), as_reported(row), range_work);
  for (const Row& row : source.copies) process.add_copy(row.name, as_reported(row), range_work);
}

void add_ranges(const ProcessReport& report, const NvtxReport& block, Process& process) {
  for (const nvtx::Range* range : block.ranges) {
    const Row row = row_of(*range);
    const std::string& domain = block.domains.at(range->domain);
    RowStatistics& work = process.add_range(row.name, domain, as_reported(row));
    add_gpu_rows(report.tables(range->work), process, &work);
    if (range->inferred.empty()) continue;
    add_gpu_rows(report.tables(range->inferred), process,
                 &process.rows[{Kind::range_inferred, row.name, domain}]);
  }
}

std::uint64_t number_in(const Section& section, const SectionRow& row, std::string_view key) {
  const auto* value = std::get_if<std::uint64_t>(&row.cells[section.column(key)].value);
  return value != nullptr ? *value : 0;
}

stacks::Place place_in(const Section& section, const SectionRow& row) {
  const auto text = [&](std::string_view key) {
    return std::string(row.cells[section.column(key)].text());
  };
  return {.function = text("function"),
          .file = text("file"),
          .line = static_cast<std::uint32_t>(number_in(section, row, "line")),
          .source = text("source")};
}

std::vector<Site> sites_of(const Section& section) {
  std::vector<Site> sites;
  for (const SectionRow& row : section.rows()) {
    sites.push_back(
        {place_in(section, row),
         saturating_add(number_in(section, row, "kernel_ns"), number_in(section, row, "copy_ns")),
         number_in(section, row, "idle_ns")});
  }
  return sites;
}

void add_peaks(const Sections& sections, Process& process) {
  const Section* gpus = find_section(sections, memory::kGpus);
  const Section* sites = find_section(sections, memory::kAtPeak);
  if (gpus == nullptr || sites == nullptr) return;
  auto& peaks = process.peaks.emplace();
  for (const SectionRow& row : gpus->rows())
    peaks[row.scope.device.value_or(0)].bytes = number_in(*gpus, row, "peak_bytes");
  for (const SectionRow& row : sites->rows()) {
    peaks[row.scope.device.value_or(0)].sites.push_back(
        {.place = place_in(*sites, row), .bytes = number_in(*sites, row, "bytes")});
  }
}

}  // namespace

void Process::add_kernel(const std::string& symbol, const ReportedRow& row,
                         RowStatistics* range_work) {
  // A collective runs until its peers have joined in.
  const RowStatistics figures(row, trace::is_nccl(symbol) ? Bottleneck::host : Bottleneck::device,
                              page_faults);
  if (range_work != nullptr) return range_work->add(figures);
  const std::string name = demangle(symbol);
  symbols.try_emplace(name, symbol);
  rows[{Kind::kernel, name}].merge(figures);
}

void Process::add_copy(const std::string& name, const ReportedRow& row, RowStatistics* range_work) {
  const bool on_device =
      name == kMemsetName || name == copy_name(trace::CopyKind::device_to_device);
  const RowStatistics figures(row, on_device ? Bottleneck::device_copy : Bottleneck::link,
                              page_faults);
  if (range_work != nullptr) return range_work->add(figures);
  rows[{Kind::copy, name}].merge(figures);
}

RowStatistics& Process::add_range(const std::string& name, const std::string& domain,
                                  const ReportedRow& row) {
  rows[{Kind::range, name, domain}].merge({row, Bottleneck::host, 0});
  return rows[{Kind::range_work, name, domain}];
}

bool Process::used_a_gpu() const {
  return (!rows.empty() && rows.begin()->first.kind <= Kind::copy) ||
         trimmed.contains(Kind::kernel) || trimmed.contains(Kind::copy);
}

void ComparedRun::add_memory_warning(std::string_view code) {
  if (code == "memory_driver_only") memory_doubts.insert(MemoryDoubt::driver_only);
  if (code == "memory_pool") memory_doubts.insert(MemoryDoubt::hidden_pool);
  if (code == "out_of_memory") memory_doubts.insert(MemoryDoubt::ran_out);
  if (code == "memory_limited") memory_doubts.insert(MemoryDoubt::inexact);
}

std::string ComparedRun::incomplete_reason() const {
  if (!complete) return "is incomplete";
  const int status = exit_status.value_or(0);
  return status != 0 ? fmt::format("ended with status {}", status) : "";
}

ComparedRun to_compared_run(const RunReport& run) {
  ComparedRun result{.complete = run.complete(),
                     .exit_status = run.exit_status,
                     .earlier_step_times = run.earlier_step_times};
  for (const ProcessReport& report : run.processes) {
    result.replayed = result.replayed || report.replayed;
    result.is_sampled = result.is_sampled || report.is_sampled;
    for (const auto& [id, model] : report.devices) {
      if (!model.empty()) result.gpu_models.insert(model);
    }
    Process& process = result.processes.emplace_back(Process{report.rank});
    if (const auto& paging = report.unified_memory) process.page_faults = page_fault_time(*paging);
    add_gpu_rows(report, process, nullptr);
    if (const auto& block = report.nvtx) add_ranges(report, *block, process);
    if (const Section* sites = find_section(report.sections, stacks::kCallSites))
      process.sites = sites_of(*sites);
    add_peaks(report.sections, process);
    for (const Warning& warning : report.warnings) result.add_memory_warning(warning.code);
    result.has_looked_for_steps = result.has_looked_for_steps || report.steps;
    result.is_steady = result.is_steady || report.is_steady;
    if (const steps::Steps* found = report.loop()) {
      process.steps = {found->count,
                       found->trimmed_mean,
                       found->p10,
                       found->p90,
                       found->per_step(found->idle()),
                       found->operations};
    }
  }
  return result;
}

}  // namespace gprof_lite::analysis::compare
