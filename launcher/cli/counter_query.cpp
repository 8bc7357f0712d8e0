#include "launcher/cli/counter_query.h"

#include <unistd.h>

#include <algorithm>

#include "base/io.h"
#include "base/text.h"
#include "launcher/failure.h"
#include "launcher/output/output.h"
#include "launcher/process/cuda_library.h"
#include "reporters/text/messages.h"
#include "trace/counters/table.h"

namespace gprof_lite::launcher {
namespace {

// By ordinal; empty without a driver or a GPU.
std::vector<std::string> device_names() {
  std::vector<std::string> names;
  try {
    const CudaLibrary driver(kDriverLibrary, kGetErrorName);
    int count = 0;
    driver.call(kInit, 0);
    driver.call(kDeviceGetCount, &count);
    for (int ordinal = 0, device = 0; ordinal < count; ++ordinal) {
      driver.call(kDeviceGet, &device, ordinal);
      names.push_back(device_name(driver, device));
    }
  } catch (const CudaError&) {
    return names;  // the counters can be listed without them
  }
  return names;
}

std::string counter_lines(trace::CounterKind kind) {
  std::string lines;
  for (const trace::counters::Spec& spec : trace::counters::supported()) {
    if (spec.kind != kind) continue;
    lines += fmt::format("{:>40}:  {}{}\n\n", spec.name, spec.description,
                         spec.in_all ? "" : " (ask for it alone, or with other links)");
  }
  return lines;
}

std::string answer(const CounterOptions::Query& query, const std::vector<std::string>& devices) {
  for (const std::uint32_t id : query.devices) {
    if (!devices.empty() && id >= devices.size()) {
      throw bad_option("--devices names GPU {}, but the last GPU is {}.", id, devices.size() - 1);
    }
  }
  std::string text =
      fmt::format("Available {}:\n{:>40}   Description\n",
                  query.kind == trace::CounterKind::metric ? "Metrics" : "Events", "Name");
  if (devices.empty()) return text + counter_lines(query.kind);
  for (std::uint32_t id = 0; id < devices.size(); ++id) {
    if (!query.devices.empty() && std::ranges::count(query.devices, id) == 0) continue;
    text +=
        fmt::format("Device {} ({}):\n{}", id, printable(devices[id]), counter_lines(query.kind));
  }
  return text;
}

}  // namespace

int answer_queries(const Options& options) {
  Output output = options.log_file ? Output(*options.log_file, {}) : Output(STDOUT_FILENO);
  const std::vector<std::string> devices = device_names();
  std::string text;
  for (const CounterOptions::Query& query : options.counters.queries())
    text += answer(query, devices);
  if (devices.empty() && !options.quiet) {
    write_all(STDERR_FILENO,
              reporters::text::message_line(
                  std::nullopt, "Warning: No GPU was found, so the list names no device."));
  }
  output.begin();
  output.write(static_cast<std::uint32_t>(getpid()), text);
  return output.failed() ? static_cast<int>(Status::internal_error) : 0;
}

}  // namespace gprof_lite::launcher
