#include "analysis/merge/merger.h"

#include "trace/collectives.h"
#include "trace/profile/error.h"

namespace gprof_lite::analysis::merge {

void Merger::add(const ProcessReport& process, std::string file) {
  const auto id = static_cast<MemberId>(members_.size());
  members_.push_back(member_of(process, std::move(file)));
  for (const Warning& warning : process.warnings) {
    std::vector<MemberId>& ids = warned_[{warning.code, warning.message}];
    if (ids.empty() || ids.back() != id) ids.push_back(id);
  }
  report_.traced = report_.traced || process.traced;
  if (process.traced) (process.is_sampled ? report_.has_sampled : report_.has_unsampled) = true;
  for (const auto& [device, model] : process.devices) {
    std::string& known = report_.devices.try_emplace(device, model).first->second;
    if (known != model) known.clear();
  }
  add_rows(process);
  add_totals(process);
  add_ranks(process);
  if (process.unified_memory) {
    if (!report_.unified_memory) report_.unified_memory.emplace();
    report_.unified_memory->merge(*process.unified_memory);
  }
  for (const auto& section : process.sections) {
    if (!section->info().merges) continue;
    std::shared_ptr<Section>& merged = sections_[section->info().key];
    if (!merged) report_.sections.push_back(merged = section->empty_copy());
    merged->merge(*section);
  }
  if (!process.nvtx) return;
  std::map<Operation, Operation> ids;
  for (const auto& [operation, row] : process.empty_rows)
    ids[operation] = id_of(operation.kind(), row);
  report_.ranges.add(*process.nvtx, members_, ids);
}

// Kernels of different processes are the same if their symbols are, and other rows by name.
Operation Merger::id_of(Operation::Kind kind, const Row& row) {
  if (kind == Operation::Kind::memset) kind = Operation::Kind::copy;  // they share a table
  const std::string& key = kind == Operation::Kind::kernel ? row.mangled_name : row.name;
  const Operation id =
      ids_.try_emplace({kind, key}, kind, static_cast<std::uint32_t>(ids_.size())).first->second;
  const auto [named, is_new] = report_.empty_rows.try_emplace(id);
  if (is_new) named->second = {.name = row.name, .mangled_name = row.mangled_name};
  if (row.muted) named->second.muted = true;
  return id;
}

void Merger::add_rows(const ProcessReport& process) {
  // The versions of a function are several rows of a process, and must be one total in the spread.
  std::map<Operation, Tally> tallies;
  for (const auto& [kind, rows] : {std::pair(Operation::Kind::kernel, &process.kernels),
                                   {Operation::Kind::copy, &process.copies},
                                   {Operation::Kind::call, &process.api_calls},
                                   {Operation::Kind::openacc, &process.openacc},
                                   {Operation::Kind::openmp, &process.openmp}}) {
    for (const Row& row : *rows) tallies[id_of(kind, row)].merge(row);
  }
  for (const auto& [id, tally] : tallies) work_[id].add_process(tally, members_);
}

void Merger::add_totals(const ProcessReport& process) {
  Tally gpu;
  Tally outside_nccl;
  Tally api;
  for (const std::vector<Row>* rows : {&process.kernels, &process.copies}) {
    for (const Row& row : *rows) {
      gpu.merge(row);
      if (!trace::is_nccl(row.name)) outside_nccl.merge(row);
    }
  }
  for (const Row& row : process.api_calls) api.merge(row);
  if (gpu.durations.count() > 0) {
    add_total(gpu_time_, gpu.durations.total(), members_);
    add_total(gpu_time_outside_nccl_, outside_nccl.durations.total(), members_);
  }
  if (api.durations.count() > 0) add_total(api_time_, api.durations.total(), members_);
}

void Merger::add_ranks(const ProcessReport& process) {
  const auto id = static_cast<MemberId>(members_.size() - 1);
  if (!process.complete()) incomplete_.push_back(id);
  // With NCCL, the time outside MPI includes the waits in NCCL's kernels.
  const auto uses_nccl = [](const ranks::RankTrace& rank) { return rank.facts.has_nccl; };
  if (!process.ranks.empty() && std::ranges::none_of(process.ranks, uses_nccl)) {
    if (const auto time = process.ranks.front().facts.outside_mpi)
      add_total(time_outside_mpi_, *time, members_);
  }
  if (ranks_failure_) return;
  try {
    for (const ranks::RankTrace& rank : process.ranks) ranks_.add(rank, id);
  } catch (const trace::ProfileError& error) {
    ranks_failure_ = error.what();
  }
}

void Merger::compare_ranks() {
  try {
    if (ranks_failure_) throw trace::ProfileError(*ranks_failure_);
    if (!ranks_.ranks.empty())
      report_.across_ranks = ranks::compare_ranks(ranks_, report_.members, incomplete_);
  } catch (const trace::ProfileError& error) {
    report_.warnings.push_back({"rank_not_compared",
                                std::string("The comparison of ranks is left out: ") + error.what(),
                                false});
  }
}

std::optional<Slowest> Merger::slowest() const {
  if (report_.has_sampled) return std::nullopt;
  if (time_outside_mpi_.processes >= std::max(gpu_time_.processes, 2U))
    return Slowest{Measure::time_outside_mpi, time_outside_mpi_};
  if (gpu_time_outside_nccl_.sum > 0 && gpu_time_outside_nccl_.sum < gpu_time_.sum) {
    return Slowest{Measure::gpu_time_outside_nccl, gpu_time_outside_nccl_};
  }
  if (gpu_time_.processes > 0) return Slowest{Measure::gpu_time, gpu_time_};
  if (api_time_.processes > 0) return Slowest{Measure::api_time, api_time_};
  return std::nullopt;
}

std::shared_ptr<const MergedReport> Merger::finish() && {
  report_.members = Members(std::move(members_));
  static_cast<Tables&>(report_) = report_.tables(work_);
  report_.slowest = slowest();
  for (auto& [warning, ids] : warned_) {
    report_.member_warnings.push_back({{warning.first, warning.second}, std::move(ids)});
  }
  report_.warnings = warnings_about(report_.members, report_.ranges);
  if (report_.has_sampled && report_.has_unsampled) {
    report_.warnings.push_back(
        {"sampled_and_full",
         "Some profiles are sampled and some are full traces. The sampled "
         "tables lack the full traces, and the summary adds both unscaled."});
  }
  compare_ranks();
  return std::make_shared<MergedReport>(std::move(report_));
}

}  // namespace gprof_lite::analysis::merge
