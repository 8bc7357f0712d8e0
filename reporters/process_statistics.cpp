#include "reporters/process_statistics.h"

#include <algorithm>
#include <set>

#include "reporters/names.h"
#include "reporters/warnings.h"
#include "trace/api_names.h"

namespace gprof_lite::reporters {
namespace {

void add_gpu_work(Row& row, trace::Span time, std::uint64_t bytes) {
  if (time.timed()) {
    row.durations.add(time.duration());
  } else {
    ++row.untimed;
  }
  row.bytes = saturating_add(row.bytes, bytes);
}

// Returns the new row, or null if there is nothing to show.
Row* keep(std::vector<Row>& rows, const Row& row, std::string name) {
  if (row.durations.count() == 0 && row.untimed == 0) return nullptr;
  rows.push_back(row);
  rows.back().name = std::move(name);
  return &rows.back();
}

}  // namespace

void ProcessStatistics::add(const trace::Kernel& kernel) {
  add_gpu_work(kernels_[kernel.name], kernel.time, 0);
}

void ProcessStatistics::add(const trace::Copy& copy) {
  add_gpu_work(copies_[static_cast<std::size_t>(copy.kind)], copy.time, copy.bytes);
}

void ProcessStatistics::add(const trace::Memset& memset) {
  add_gpu_work(memsets_, memset.time, memset.bytes);
}

void ProcessStatistics::add(const trace::ApiCall& call) {
  Row& row = api_calls_[key_of(call.function)];
  // A call can be quicker than the host's clock ticks.
  if (call.time.end >= call.time.start) {
    row.durations.add(call.time.duration());
  } else {
    ++row.untimed;
  }
}

void ProcessStatistics::add(const trace::Problem& problem) {
  std::uint64_t& count = problems_[{problem.kind, problem.detail}];
  count = saturating_add(count, problem.count);
}

const std::string& ProcessStatistics::command() const {
  return names_[start_ ? start_->command : trace::kNoName];
}

ProcessReport ProcessStatistics::report() const {
  ProcessReport report{.pid = pid(), .command = command(), .traced = ready_.has_value()};
  if (start_) {
    report.start = start_->time;
    report.host = names_[start_->host];
    if (start_->rank != trace::kNoRank) report.rank = start_->rank;
  }
  for (const auto& [id, name] : devices_) report.devices[id] = names_[name];
  if (ready_ && ready_->traces_unified_memory != 0) report.unified_memory = unified_memory_;
  fill_rows(report);
  fill_warnings(report);
  return report;
}

std::string ProcessStatistics::name_of_call(std::uint32_t key) const {
  const trace::ApiFunction function{static_cast<std::uint16_t>(key / 2),
                                    static_cast<trace::ApiLayer>(key % 2)};
  const auto sent = api_names_.find(key);
  return api_name(function, sent != api_names_.end() ? std::string_view(names_[sent->second])
                                                     : trace::callback_name(function));
}

void ProcessStatistics::fill_rows(ProcessReport& report) const {
  for (const auto& [name, row] : kernels_) {
    const std::string& symbol = names_[name];
    if (Row* kept = keep(report.kernels, row, symbol.empty() ? "<unnamed>" : demangle(symbol))) {
      kept->mangled_name = symbol;
    }
  }
  for (std::size_t kind = 0; kind < copies_.size(); ++kind) {
    keep(report.copies, copies_[kind], copy_name(static_cast<trace::CopyKind>(kind)));
  }
  keep(report.copies, memsets_, std::string(kMemsetName));
  for (const auto& [key, row] : api_calls_) keep(report.api_calls, row, name_of_call(key));
  for (std::vector<Row>* rows : {&report.kernels, &report.copies, &report.api_calls}) {
    std::ranges::sort(*rows, comes_before);
  }
}

void ProcessStatistics::fill_warnings(ProcessReport& report) const {
  for (const auto& [problem, count] : problems_) {
    report.warnings.push_back(warnings::for_problem(problem.first, names_[problem.second], count));
  }
  if (!ready_) {
    if (ended_ && problems_.empty()) report.warnings.push_back(warnings::no_gpu());
    return;
  }
  if (!window_opened_) report.warnings.push_back(warnings::profiling_never_started());

  std::uint64_t untimed = unified_memory_.untimed();
  for (const std::vector<Row>* rows : {&report.kernels, &report.copies, &report.api_calls}) {
    for (const Row& row : *rows) untimed += row.untimed;
  }
  if (untimed > 0) report.warnings.push_back(warnings::untimed(untimed));

  std::set<std::string> muted;
  for (const auto& [key, row] : api_calls_) {
    if (row.muted) muted.insert(name_of_call(key));
  }
  if (!muted.empty()) report.warnings.push_back(warnings::muted(muted));
}

}  // namespace gprof_lite::reporters
