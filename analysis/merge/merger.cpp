#include "analysis/merge/merger.h"

#include "analysis/merge/warnings.h"
#include "trace/collectives.h"

namespace gprof_lite::analysis::merge {
namespace {

// None until something that was timed is added.
struct Total {
  std::optional<trace::Nanoseconds> time;

  void add(const Row& row) {
    if (row.durations.count() > 0) time = saturating_add(time.value_or(0), row.durations.total());
  }
};

}  // namespace

void Merger::add(const ProcessReport& process, std::string file) {
  const auto id = static_cast<MemberId>(members_.size());
  members_.push_back(member_of(process, std::move(file)));
  for (const Warning& warning : process.warnings) {
    std::vector<MemberId>& ids = warned_[{std::string(warning.code), warning.message}];
    if (ids.empty() || ids.back() != id) ids.push_back(id);
  }
  report_.traced = report_.traced || process.traced;
  for (const auto& [device, model] : process.devices) {
    std::string& known = report_.devices.try_emplace(device, model).first->second;
    if (known != model) known.clear();
  }
  add_rows(process);
  add_totals(process);
  if (process.unified_memory) {
    if (!report_.unified_memory) report_.unified_memory.emplace();
    report_.unified_memory->merge(*process.unified_memory);
  }
  for (const auto& section : process.sections) {
    std::shared_ptr<Section>& merged = sections_[section->info().key];
    if (!merged) report_.sections.push_back(merged = section->empty_copy());
    merged->merge(*section);
  }
  report_.ranges.add(process, members_, report_.names);
}

void Merger::add_rows(const ProcessReport& process) {
  // The versions of a function are several rows of a process, and must be one total in the spread.
  std::map<RowId, Tally> tallies;
  for (const auto& [kind, rows] : {std::pair(Operation::Kind::kernel, &process.kernels),
                                   {Operation::Kind::copy, &process.copies},
                                   {Operation::Kind::call, &process.api_calls}}) {
    for (const Row& row : *rows) tallies[report_.names.id_of(kind, row)].merge(row);
  }
  for (const auto& [id, tally] : tallies) work_[id].add(tally, members_);
}

void Merger::add_totals(const ProcessReport& process) {
  Total gpu;
  Total outside_nccl;
  Total api;
  for (const std::vector<Row>* rows : {&process.kernels, &process.copies}) {
    for (const Row& row : *rows) {
      gpu.add(row);
      if (!trace::is_nccl(row.name)) outside_nccl.add(row);
    }
  }
  for (const Row& row : process.api_calls) api.add(row);
  if (gpu.time) {
    gpu_time_.add(*gpu.time, members_);
    gpu_time_outside_nccl_.add(outside_nccl.time.value_or(0), members_);
  }
  if (api.time) api_time_.add(*api.time, members_);
}

std::optional<Slowest> Merger::slowest() const {
  if (gpu_time_outside_nccl_.sum > 0 && gpu_time_outside_nccl_.sum < gpu_time_.sum) {
    return Slowest{Measure::gpu_time_outside_nccl, gpu_time_outside_nccl_};
  }
  if (gpu_time_.processes > 0) return Slowest{Measure::gpu_time, gpu_time_};
  if (api_time_.processes > 0) return Slowest{Measure::api_time, api_time_};
  return std::nullopt;
}

std::shared_ptr<const MergedReport> Merger::finish() && {
  report_.members = Members(std::move(members_));
  report_.tables = report_.names.tables(work_);
  report_.slowest = slowest();
  for (auto& [warning, ids] : warned_) {
    report_.member_warnings.push_back({warning.second, std::move(ids)});
  }
  report_.warnings = warnings_about(report_.members, report_.ranges);
  return std::make_shared<MergedReport>(std::move(report_));
}

}  // namespace gprof_lite::analysis::merge
