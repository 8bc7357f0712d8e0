#include "analysis/summary/process_statistics.h"

#include <algorithm>
#include <tuple>

#include "analysis/bursts/estimates.h"
#include "analysis/names.h"
#include "analysis/warnings.h"

namespace gprof_lite::analysis {

ProcessStatistics::ProcessStatistics(const Request& request) : summarises_ranges_(request.ranges) {
  for (const auto make : kAnalyses) {
    std::unique_ptr<Analysis> analysis = make(request);
    if (auto* attributed = dynamic_cast<AttributedAnalysis*>(analysis.get())) {
      nvtx_.analyses.push_back(attributed);
      attribution_.enable();
    }
    if (analysis && analysis->takes_kernels_and_calls()) forwards_kernels_and_calls_ = true;
    if (analysis) analyses_.push_back(std::move(analysis));
  }
}

// The other analyses would take the gaps between bursts for the program's.
void ProcessStatistics::take(const trace::BurstSettings& settings) {
  nvtx_.analyses.clear();
  analyses_.clear();
  burst_stacks_ = std::make_shared<stacks::Tree>();
  analyses_.push_back(bursts::make_estimates(settings, burst_stacks_));
  is_sampled_ = forwards_kernels_and_calls_ = true;
}

void ProcessStatistics::take(const trace::Kernel& kernel) {
  add_gpu_work(kernel);
  if (kernel.name >= last_launches_.size()) last_launches_.resize(std::size_t{kernel.name} + 1);
  // Correlation ids wrap around, so each is placed by its distance from the one before. Work in a
  // conditional node has none.
  if (last_launch_ == 0) last_launch_ = (std::uint64_t{1} << 62) + kernel.correlation;
  if (kernel.correlation != 0) {
    last_launch_ += static_cast<std::uint64_t>(
        static_cast<std::int32_t>(kernel.correlation - static_cast<std::uint32_t>(last_launch_)));
  }
  last_launches_[kernel.name] = std::max(last_launches_[kernel.name], last_launch_);
}

void ProcessStatistics::take(const trace::ApiCall& call) {
  const Sample sample = sample_of(call);
  api_calls_[sample.operation].add(sample);
  attribution_.add(call, nvtx_);
}

void ProcessStatistics::take(const trace::Marker& marker) {
  if (!summarises_ranges_ && nvtx_.analyses.empty()) return;
  has_markers_ = true;
  if (marker.kind == trace::MarkerKind::mark) has_marks_ = true;
  attribution_.add(marker, text(marker.domain), nvtx_);
}

void ProcessStatistics::take(const trace::ObjectName& name) {
  if (name.kind == trace::ObjectKind::process) process_name_ = name.text;
  NameTable::add(name);
  attribution_.add(name);
}

void ProcessStatistics::take(const trace::UnifiedMemory& event) {
  unified_memory_.add(event);
  unified_memory_by_device_[owning_device(event)].add(event);
}

void ProcessStatistics::take(const trace::Problem& problem) {
  std::uint64_t& count = problems_[{problem.kind, std::string(problem.text)}];
  count = saturating_add(count, problem.count);
}

const std::string& ProcessStatistics::command() const {
  if (!process_name_.empty()) return process_name_;
  return text(start_ ? start_->command : trace::kNoName);
}

ProcessReport ProcessStatistics::report_so_far() const {
  ProcessReport report = make_report(true);
  if (report.nvtx) report.nvtx->unpaired = 0;
  std::erase_if(report.warnings,
                [](const Warning& warning) { return warning.code == warnings::kUnpairedRanges; });
  return report;
}

ProcessReport ProcessStatistics::make_report(bool snapshot) const {
  attribution_.flush(nvtx_);
  nvtx_.flush();
  ProcessReport report{.pid = pid(),
                       .command = command(),
                       .traced = ready_.has_value(),
                       .devices = objects().models(),
                       .objects = objects(),
                       .replayed = is(trace::StateKind::replayed),
                       .is_sampled = is_sampled_,
                       .samples_lines = is(trace::StateKind::samples_lines),
                       .samples_utilization = is(trace::StateKind::samples_utilization),
                       .run = run_,
                       .stack_settings = stack_settings_};
  if (start_) {
    report.start = start_->time;
    report.job_size = job_size_;
    report.host = text(start_->host);
    if (start_->rank != trace::kNoRank) report.rank = start_->rank;
  }
  if (ready_ && ready_->traces_unified_memory != 0) report.unified_memory = unified_memory_;
  fill_rows(report);
  if (has_markers_ && !is(trace::StateKind::replayed)) fill_ranges(report, snapshot);
  fill_warnings(report);
  if (is(trace::StateKind::bystander)) warnings::excuse_bystander(report.warnings);
  for (const auto& analysis : analyses_) analysis->report(*this, report);
  if (snapshot) return report;
  for (const auto& analysis : analyses_) analysis->finish(*this, report);
  return report;
}

Row ProcessStatistics::empty_row(Operation operation) const {
  Row row;
  switch (operation.kind()) {
    case Operation::Kind::kernel:
      row.mangled_name = text(operation.symbol());
      row.name = kernel_name(row.mangled_name, true);
      break;
    case Operation::Kind::copy:
      row.name = copy_name(operation.copy_kind());
      break;
    case Operation::Kind::memset:
      row.name = kMemsetName;
      break;
    case Operation::Kind::call:
      row.name = function_name(operation.function());
      row.muted = muted_.contains(operation);
      break;
    case Operation::Kind::openacc:  // their analysis makes these rows
    case Operation::Kind::openmp:
      break;
  }
  return row;
}

std::vector<std::string> ProcessStatistics::last_kernels() const {
  constexpr std::size_t kMaxNamed = 5;
  std::vector<std::pair<std::uint64_t, std::string>> launches;
  for (trace::NameId symbol = 0; symbol < last_launches_.size(); ++symbol) {
    if (last_launches_[symbol] > 0) launches.emplace_back(last_launches_[symbol], text(symbol));
  }
  std::ranges::sort(launches, std::greater<>());
  launches.resize(std::min(launches.size(), kMaxNamed));
  std::vector<std::string> names;
  names.reserve(launches.size());
  for (const auto& [launch, symbol] : launches) names.push_back(kernel_name(symbol, true));
  return names;
}

void ProcessStatistics::fill_rows(ProcessReport& report) const {
  std::map<Operation, Tally> totals;
  if (!is(trace::StateKind::replayed)) totals.insert(api_calls_.begin(), api_calls_.end());
  for (const auto& [device, tallies] : gpu_work_) {
    for (const auto& [operation, tally] : tallies) totals[operation].merge(tally);
  }
  for (const auto& [operation, tally] : totals)
    report.empty_rows.emplace(operation, empty_row(operation));
  static_cast<Tables&>(report) = report.tables(totals);

  for (const auto& [device, model] : report.devices) report.per_device.try_emplace(device);
  for (const auto& [device, tallies] : gpu_work_) {
    report.per_device[device].work = {tallies.begin(), tallies.end()};
  }
  for (const auto& [device, statistics] : unified_memory_by_device_) {
    const auto known = report.per_device.find(device);
    if (known != report.per_device.end()) known->second.unified_memory = statistics;
  }
}

void ProcessStatistics::fill_ranges(ProcessReport& report, bool snapshot) const {
  NvtxReport& block = report.nvtx.emplace();
  block.owner = {nvtx_.ranges(), &nvtx_.ranges()->all()};
  if (snapshot) block.owner = std::make_shared<std::deque<nvtx::Range>>(*block.owner);
  block.unpaired = attribution_.ranges().unpaired();
  block.has_marks = has_marks_;
  for (const nvtx::Range& range : *block.owner) {
    if (range.durations.count() == 0) continue;
    block.ranges.push_back(&range);
    block.domains.try_emplace(range.domain, text(range.domain));
  }
  std::ranges::sort(block.ranges, std::less<>(), [this](const nvtx::Range* range) {
    const std::string_view domain = text(range->domain);
    return std::tuple(range->thread, domain.empty(), domain, range->name.empty(),
                      std::string_view(range->name));
  });
}

void ProcessStatistics::fill_warnings(ProcessReport& report) const {
  // The last kernels that a burst caught may be long before the fault.
  const bool names_kernels = failed_calls_.has_fault() && !is_sampled_;
  report.warnings =
      failed_calls_.warnings(names_kernels ? last_kernels() : std::vector<std::string>());
  for (const auto& [problem, count] : problems_) {
    report.warnings.push_back(warnings::for_problem(problem.first, problem.second, count));
  }
  const bool too_late = is(trace::StateKind::after_duration);
  const Warning no_window = too_late ? warnings::after_duration()
                            : is(trace::StateKind::within_delay)
                                ? warnings::within_delay()
                                : warnings::profiling_never_started();
  if (!ready_) {
    if (ended_ && problems_.empty())
      report.warnings.push_back(too_late ? no_window : warnings::no_gpu());
    return;
  }
  if (!window_opened_) report.warnings.push_back(no_window);

  std::uint64_t untimed = unified_memory_.untimed();
  for (const std::vector<Row>* rows : {&report.kernels, &report.copies, &report.api_calls}) {
    for (const Row& row : *rows) untimed += row.untimed;
  }
  if (untimed > 0) report.warnings.push_back(warnings::untimed(untimed));

  if (is(trace::StateKind::replayed)) return;
  std::set<std::string> muted;
  for (const Operation call : muted_) muted.insert(function_name(call.function()));
  if (!muted.empty()) report.warnings.push_back(warnings::muted(muted));

  const attribution::RangeTracker& ranges = attribution_.ranges();
  for (const attribution::Losses* losses : {&nvtx_.ranges()->left_out(), &ranges.left_out()}) {
    for (const auto& [limit, count] : *losses)
      report.warnings.push_back(warnings::range_limit(limit, count, "summary"));
  }
  attribution::Losses lost = attribution_.lost();
  if (nvtx_.lost() > 0) lost[attribution::Limit::statistics] = nvtx_.lost();
  for (const auto& [limit, count] : lost)
    report.warnings.push_back(warnings::range_work_lost(limit, count, "summary"));
  if (attribution_.without_caller() > 0)
    report.warnings.push_back(warnings::unknown_backward_caller(attribution_.without_caller()));
  if (attribution_.without_launch() > 0)
    report.warnings.push_back(warnings::unknown_graph_launch(attribution_.without_launch()));
  if (ranges.cut_short() > 0)
    report.warnings.push_back(warnings::ranges_cut_short(ranges.cut_short()));
  if (ranges.unpaired() > 0)
    report.warnings.push_back(warnings::unpaired_ranges(ranges.unpaired()));
}

}  // namespace gprof_lite::analysis
