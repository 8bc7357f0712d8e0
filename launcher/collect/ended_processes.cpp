#include "launcher/collect/ended_processes.h"

#include "analysis/summary/row_archive.h"
#include "analysis/warnings.h"

namespace gprof_lite::launcher {

void EndedProcesses::add(std::size_t number, EndedProcess process) {
  const std::scoped_lock lock(mutex_);
  if (latest_ != nullptr) {
    latest_->rows = spool_.begin_text();
    spool_.append(analysis::take_rows(latest_->report));
  }
  latest_ = &(entries_[number] = {std::move(process)});
}

void EndedProcesses::end_run(const trace::RunEnd& ending, bool keeps_profiles) {
  const bool any_was_profiled = !profiled_numbers().empty();
  const std::scoped_lock lock(mutex_);
  for (auto& [number, process] : entries_) {
    process.report.run = ending;
    const bool is_bystander = any_was_profiled && !process.profiled;
    if (is_bystander) analysis::warnings::excuse_bystander(process.report.warnings);
    try {
      if (process.profile && keeps_profiles) process.profile->amend(ending, is_bystander);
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
  for (const auto& [number, process] : entries_) numbers.push_back(number);
  return numbers;
}

std::vector<std::size_t> EndedProcesses::profiled_numbers() const {
  std::vector<std::size_t> profiled = numbers();
  std::erase_if(profiled, [this](std::size_t number) { return !entries_.at(number).profiled; });
  return profiled;
}

EndedProcess EndedProcesses::get(std::size_t number) const {
  const std::scoped_lock lock(mutex_);
  const Entry& entry = entries_.at(number);
  EndedProcess process = static_cast<const EndedProcess&>(entry);
  if (entry.rows) {
    spool_.print(*entry.rows,
                 [&](std::string_view bytes) { analysis::restore_rows(process.report, bytes); });
  }
  return process;
}

}  // namespace gprof_lite::launcher
