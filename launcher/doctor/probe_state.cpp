#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/io.h"
#include "base/words.h"
#include "launcher/doctor/probe.h"

namespace gprof_lite::launcher::doctor {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, name, architecture, memory_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProbeState, stage, call, error, failure, driver, cuda_version,
                                   gpus, cupti, cupti_version)

namespace {

using nlohmann::json;

// Sets our lines apart from what the driver, the loader or the profiler print.
constexpr std::string_view kLinePrefix = "gprof-lite-probe: ";

}  // namespace

void send_state(const ProbeState& state) {
  const std::string text = json(state).dump(-1, ' ', true, json::error_handler_t::replace);
  write_all(STDERR_FILENO, '\n' + std::string(kLinePrefix) + text + '\n');
}

ProbeState last_state(std::string_view output) {
  ProbeState last;
  for (const std::string& line : split(output, "\n")) {
    if (!line.starts_with(kLinePrefix)) continue;
    try {
      last = json::parse(line.substr(kLinePrefix.size())).get<ProbeState>();
    } catch (const json::exception&) {
      continue;  // it was killed in mid-line, so the previous state applies
    }
  }
  return last;
}

std::string last_other_line(std::string_view output) {
  constexpr std::size_t kMaxLength = 500;
  std::string last;
  for (const std::string& line : split(output, "\n")) {
    if (!line.empty() && !line.starts_with(kLinePrefix)) last = line.substr(0, kMaxLength);
  }
  return last;
}

}  // namespace gprof_lite::launcher::doctor
