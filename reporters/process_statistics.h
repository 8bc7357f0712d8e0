#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "reporters/report.h"
#include "trace/events.h"

namespace gprof_lite::reporters {

// Folds one process's events as they come, in memory that follows the distinct names and not the
// length of the run. The events must be valid, as trace::Decoder leaves them.
class ProcessStatistics {
 public:
  void add(const trace::Name& name) { names_.emplace_back(name.text); }
  void add(const trace::ProcessStart& start) { start_ = start; }
  void add(const trace::ProcessEnd& /*end*/) { ended_ = true; }
  void add(const trace::DriverReady& ready) { ready_ = ready; }
  void add(const trace::Device& device) { devices_[device.id] = device.name; }
  void add(const trace::Kernel& kernel);
  void add(const trace::Copy& copy);
  void add(const trace::Memset& memset);
  void add(const trace::ApiCall& call);
  void add(const trace::ApiName& name) { api_names_[key_of(name.function)] = name.name; }
  void add(const trace::ApiMuted& muted) { api_calls_[key_of(muted.function)].muted = true; }
  void add(const trace::UnifiedMemory& event) { unified_memory_.add(event); }
  void add(const trace::Window& window) { window_opened_ = window_opened_ || window.open != 0; }
  void add(const trace::Problem& problem);

  [[nodiscard]] bool started() const { return start_.has_value(); }
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] std::uint32_t pid() const { return start_ ? start_->pid : 0; }
  [[nodiscard]] const std::string& command() const;

  // Its warnings cover what the events say, not how their stream ended.
  [[nodiscard]] ProcessReport report() const;

 private:
  static std::uint32_t key_of(trace::ApiFunction function) {
    return (std::uint32_t{function.id} * 2) + static_cast<std::uint32_t>(function.layer);
  }
  [[nodiscard]] std::string name_of_call(std::uint32_t key) const;
  void fill_rows(ProcessReport& report) const;
  void fill_warnings(ProcessReport& report) const;

  std::vector<std::string> names_{""};
  std::optional<trace::ProcessStart> start_;
  std::optional<trace::DriverReady> ready_;
  bool ended_ = false;
  bool window_opened_ = false;
  std::map<std::uint32_t, trace::NameId> devices_;
  // These rows get their names in the report.
  std::unordered_map<trace::NameId, Row> kernels_;
  std::array<Row, static_cast<std::size_t>(trace::CopyKind::peer_to_peer) + 1> copies_;
  Row memsets_;
  std::unordered_map<std::uint32_t, Row> api_calls_;
  std::unordered_map<std::uint32_t, trace::NameId> api_names_;
  UnifiedMemoryStatistics unified_memory_;
  std::map<std::pair<trace::ProblemKind, trace::NameId>, std::uint64_t> problems_;
};

}  // namespace gprof_lite::reporters
