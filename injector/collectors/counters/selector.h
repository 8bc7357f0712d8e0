#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "injector/collectors/counters/plan.h"
#include "trace/counters/launch_filter.h"
#include "trace/counters/request.h"

namespace gprof_lite::injector::counters {

// Selects the counters for each launch. From any thread; no other lock is taken under its own.
class Selector {
 public:
  using CounterIds = std::vector<std::uint32_t>;  // in order

  // Throws std::invalid_argument for a filter that the launcher would have refused.
  explicit Selector(const trace::counters::Request& request);

  // Without duplicates, indexed by id.
  [[nodiscard]] const std::vector<Description>& counters() const { return counters_; }

  // A context or a stream was named through NVTX.
  void set_name(trace::ObjectKind kind, std::uint32_t id, std::string_view name);

  // Counts the launch as an invocation.
  CounterIds choose(const std::string& symbol, const trace::Queue& queue);
  // Whether some invocation of it there would be chosen. A scope that names invocations is
  // satisfied once one was chosen.
  bool may_choose(const std::string& symbol, const trace::Queue& queue);

 private:
  struct Scope {
    std::vector<std::uint32_t> devices;
    trace::counters::LaunchFilter filter;
    CounterIds counters;
  };
  struct Match {
    const Scope* scope;
    std::uint64_t invocations;
    bool was_chosen;  // at least once
  };

  std::vector<Match>& matches_of(const std::string& symbol);
  [[nodiscard]] bool covers(const Scope& scope, const trace::Queue& queue) const;

  std::vector<Description> counters_;
  std::vector<Scope> scopes_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::vector<Match>> matches_;  // by symbol
  std::map<std::pair<trace::ObjectKind, std::uint32_t>, std::string> names_;
};

}  // namespace gprof_lite::injector::counters
