#include "launcher/collect/ended_processes.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/summary/row_archive.h"
#include "analysis/warnings.h"
#include "base/clock.h"

namespace gprof_lite::launcher {
namespace {

constexpr std::size_t kMaxCapped = 64;

bool has_gpu_work(const analysis::ProcessReport& process) {
  return !process.kernels.empty() || !process.copies.empty();
}

bool is_idle(const EndedProcess& process) {
  const analysis::ProcessReport& report = process.report;
  const auto uses_gpu = [](const analysis::Row& calls) {
    return calls.name.find("lloc") != calls.name.npos ||
           calls.name.find("Launch") != calls.name.npos;
  };
  return process.profiled && !process.profile_error && !has_gpu_work(report) && !report.nvtx &&
         std::ranges::all_of(report.warnings, &analysis::Warning::is_note) &&
         std::ranges::none_of(report.api_calls, uses_gpu);
}

}  // namespace

void EndedProcesses::add(std::size_t number, EndedProcess process) {
  const std::scoped_lock lock(mutex_);
  if (latest_ != nullptr && !is_capped_) {
    latest_->rows = spool_.begin_text();
    spool_.append(analysis::take_rows(latest_->report));
  }
  const bool worked = has_gpu_work(process.report);
  const bool idle = is_idle(process);
  latest_ = &(entries_[number] = {std::move(process), std::nullopt, worked, idle});
  latest_->lifetime = analysis::saturating_sub(wall_clock(), latest_->report.start);
  if (!is_capped_ || entries_.size() <= kMaxCapped) return;
  entries_.erase(std::ranges::min_element(entries_, {}, [](const auto& one) {
    return std::pair(one.second.has_gpu_work, one.second.lifetime);
  }));
  ++left_out_;
}

void EndedProcesses::drop_helpers(const ProfileFiles& files) {
  // A helper inherits its rank. A rank that has no other process is part of the job, idle or not.
  std::set<std::optional<std::uint32_t>> ranks;
  Entry* first = nullptr;
  for (auto& [number, process] : entries_) {
    if (!process.has_gpu_work) continue;
    ranks.insert({process.report.rank, std::nullopt});
    if (first == nullptr) first = &process;
  }
  std::vector<std::uint32_t> pids;
  for (auto& [number, process] : entries_) {
    if (!process.is_idle || !ranks.contains(process.report.rank)) continue;
    process.is_dropped = true;
    pids.push_back(process.report.pid);
    const std::optional<FinishedProfile> profile = std::exchange(process.profile, std::nullopt);
    FinishedProfile* kept = first->profile ? &*first->profile : nullptr;
    if (!profile) continue;
    if (profile->path() == files.wanted_name(first->report.pid) && kept != nullptr) {
      kept->replace(*profile);
    } else {
      profile->remove();
    }
  }
  if (!pids.empty()) warn(analysis::warnings::no_gpu_work(pids));
}

void EndedProcesses::end_run(const trace::RunEnd& ending, const ProfileFiles& files) {
  const bool any_was_profiled = !profiled_numbers().empty();
  const std::scoped_lock lock(mutex_);
  drop_helpers(files);
  if (left_out_ > 0) {
    warn({"processes_left_out",
          fmt::format("The report has only the {} processes that ran longest, and lacks {} more. "
                      "The metrics of --prometheus have them all.",
                      kMaxCapped, left_out_)});
  }
  for (auto& [number, process] : entries_) {
    process.report.run = ending;
    const bool is_bystander = any_was_profiled && !process.profiled;
    if (is_bystander) analysis::warnings::excuse_bystander(process.report.warnings);
    try {
      if (process.profile && files.saves()) process.profile->amend(ending, is_bystander);
    } catch (const trace::ProfileError& error) {
      warn({"profile_not_written",
            fmt::format("{} has all its records, but not the program's exit status: {}",
                        process.profile->path(), error.what()),
            false});
    }
  }
}

std::vector<std::size_t> EndedProcesses::numbers() const {
  std::vector<std::size_t> numbers;
  numbers.reserve(entries_.size());
  for (const auto& [number, process] : entries_) {
    if (!process.is_dropped) numbers.push_back(number);
  }
  return numbers;
}

std::vector<std::size_t> EndedProcesses::profiled_numbers() const {
  std::vector<std::size_t> profiled = numbers();
  std::erase_if(profiled, [this](std::size_t number) { return !entries_.at(number).profiled; });
  return profiled;
}

EndedProcess EndedProcesses::get(std::size_t number) const {
  const std::scoped_lock lock(mutex_);
  if (!entries_.contains(number)) return {};
  const Entry& entry = entries_.at(number);
  EndedProcess process = static_cast<const EndedProcess&>(entry);
  if (entry.rows) {
    spool_.print(*entry.rows,
                 [&](std::string_view bytes) { analysis::restore_rows(process.report, bytes); });
  }
  return process;
}

}  // namespace gprof_lite::launcher
