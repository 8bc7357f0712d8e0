// The options of hardware counters, whose order matters: --devices and --kernels apply to the
// options after them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/report.h"
#include "trace/counters/request.h"

namespace gprof_lite::launcher {

class CounterOptions {
 public:
  struct Query {
    trace::CounterKind kind;
    std::vector<std::uint32_t> devices;  // empty for all
  };

  // These two throw std::invalid_argument with a description of the valid values.
  void choose_devices(const std::string& list);
  void choose_kernels(const std::string& filter);

  // A name that is neither nvprof's nor in CUPTI's form is left out, with a notice.
  void add(trace::CounterKind kind, const std::string& list);
  void add_roofline();
  // What advice needs: of the launches that --kernels chose, or else of each kernel's first two.
  void add_explaining();
  void add_query(trace::CounterKind kind);

  [[nodiscard]] const trace::counters::Request& request() const { return request_; }
  [[nodiscard]] const std::vector<Query>& queries() const { return queries_; }
  [[nodiscard]] std::vector<analysis::Warning> notices() const;

 private:
  void request_counter(trace::CounterKind kind, std::string_view name);

  trace::counters::Scope scope_;  // with no counters
  std::string_view unused_scope_option_;
  trace::counters::Request request_;
  std::vector<Query> queries_;
  std::vector<analysis::Warning> notices_;
};

}  // namespace gprof_lite::launcher
