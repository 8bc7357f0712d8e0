#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/report.h"
#include "trace/events.h"

namespace gprof_lite::analysis {

// Counts the CUDA calls of one process that returned an error, and builds the warnings about them.
class FailedCalls {
 public:
  // `call` is the function's name, and `symbol` its kernel's if it is a launch.
  void add(const trace::FailedCall& event, const std::string& call, const std::string& symbol);

  [[nodiscard]] bool has_fault() const { return fault_.has_value(); }

  // A kernel fault first, with the kernels that were launched last, then the other failures from
  // the earliest.
  [[nodiscard]] std::vector<Warning> warnings(std::vector<std::string> last_kernels) const;

 private:
  struct Failure {
    std::string call;
    std::string symbol;
    trace::ApiLayer layer;
    std::uint32_t result;
    trace::Nanoseconds first;
    std::uint64_t count;
    std::uint64_t bytes = 0;
  };

  std::map<std::tuple<std::string, std::uint32_t, std::string>, Failure> failures_;
  std::optional<Failure> fault_;
  std::uint64_t unlisted_ = 0;
};

}  // namespace gprof_lite::analysis
