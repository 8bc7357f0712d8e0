// Turns the facts into results. Ids and codes are part of the JSON, and docs/troubleshooting.md
// lists them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/doctor/facts.h"

namespace gprof_lite::launcher::doctor {

enum class CheckStatus : std::uint8_t { ok, note, warning, failed, skipped };

struct CheckResult {
  CheckStatus status = CheckStatus::ok;
  std::string code;  // the cause, unless it is ok or skipped
  std::string summary;
  std::string fix;
  std::vector<std::string> details;
};

struct Check {
  std::string_view id;
  std::string_view title;
  CheckResult result;
};

struct Diagnosis {
  std::vector<Check> checks;
  bool cuda_works = false;
  bool tracing_works = false;
  std::optional<bool> counters_allowed;
};

// Is CUDA working? In cuda_checks.cpp.
CheckResult check_driver(const Facts& facts);
CheckResult check_gpus(const Facts& facts);
CheckResult check_kernel(const Facts& facts);

// Will what nvcc builds run? In toolkit_check.cpp.
CheckResult check_toolkit(const Facts& facts);

// Can it be profiled? In profiling_checks.cpp.
CheckResult check_cupti(const Facts& facts);
CheckResult check_trace(const Facts& facts);
CheckResult check_counters(const Facts& facts);
std::optional<bool> counters_allowed(const Facts& facts);

// For a check's details.
std::string quote_warning(const ProbeReport::Warning& warning);

// Can kernels be sampled? In sampling_checks.cpp.
CheckResult check_source_lines(const Facts& facts);
CheckResult check_utilization(const Facts& facts);

inline CheckResult skipped(std::string_view need) {
  return {.status = CheckStatus::skipped, .summary = "Needs " + std::string(need) + '.'};
}

}  // namespace gprof_lite::launcher::doctor
