#include "launcher/doctor/findings.h"

#include <unistd.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "base/io.h"
#include "launcher/output/output.h"

namespace gprof_lite::launcher::doctor {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, name, architecture, memory_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Findings, stage, call, error, failure, driver, cuda_version,
                                   gpus, cupti, cupti_version)

namespace {

using nlohmann::json;

// Sets our lines apart from what the driver, the loader or the profiler print.
constexpr std::string_view kMark = "gprof-lite-probe: ";

}  // namespace

void send(const Findings& findings) {
  const std::string text = json(findings).dump(-1, ' ', true, json::error_handler_t::replace);
  write_all(STDERR_FILENO, '\n' + std::string(kMark) + text + '\n');
}

Findings last_findings(std::string_view output) {
  Findings last;
  std::istringstream lines{std::string(output)};
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(kMark)) continue;
    try {
      last = json::parse(line.substr(kMark.size())).get<Findings>();
    } catch (const json::exception&) {
      continue;  // it was killed while it wrote, and the line before stands
    }
  }
  return last;
}

std::string last_other_line(std::string_view output) {
  constexpr std::size_t kLongest = 500;
  std::string last;
  std::istringstream lines{std::string(output)};
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty() && !line.starts_with(kMark)) last = line.substr(0, kLongest);
  }
  return last;
}

}  // namespace gprof_lite::launcher::doctor
