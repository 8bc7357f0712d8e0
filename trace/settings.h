// The launcher's settings for the injectors, which inherit them through the environment.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gprof_lite::trace {

// The path of the launcher's socket. Without it the injector does nothing.
inline constexpr const char* kSocketVariable = "GPROF_LITE_SOCKET";
inline constexpr const char* kHostVariable = "GPROF_LITE_HOST";
inline constexpr const char* kSettingsVariable = "GPROF_LITE_SETTINGS";
// The user's choice of a CUPTI library.
inline constexpr const char* kCuptiVariable = "GPROF_LITE_CUPTI";
// Makes proton.start() do nothing. It would raise an error, since CUPTI serves one profiler.
inline constexpr const char* kProtonVariable = "TRITON_PROTON_DISABLE";

// What the launcher sends to a running injector, through its queue. An injector ignores a command
// that it does not know, and treats the launcher's exit as `finish`.
enum class Command : char {
  finish = 'F',      // flush everything and stop tracing, as at exit
  full_trace = 'T',  // under --continuous: trace all GPU work for a while
};

// How many calls of a hot getter, such as cudaGetDevice, are traced before it is muted.
inline constexpr unsigned kCallsBeforeMuting = 10'000;

struct Settings {
  bool from_start = true;
  bool runtime_calls = true;
  bool driver_calls = true;
  bool mute_getters = true;
  bool gpu_work = true;
  bool graph_nodes = true;  // or else each launch of a graph is one record
  bool concurrent_kernels = true;
  bool unified_memory = true;
  bool openacc = false;
  bool openmp = false;
  bool allocations = false;
  bool latency_timestamps = false;
  bool counters = false;  // counters/request.h says which
  bool details = false;   // what only a trace or a saved profile shows
  bool stacks = false;
  bool memory = false;                   // it needs stacks
  bool samples_all_threads = false;      // or else those that queue GPU work
  std::uint32_t sample_frequency = 100;  // of stacks, in hertz
  bool source_lines = false;
  std::uint32_t pc_period = 0;  // a sample in 2^N cycles; 0 for our default
  bool utilization = false;
  std::uint32_t utilization_interval_us = 200;
  bool sensors = false;
  bool topology = false;
  bool dependencies = false;
  // 0 leaves CUPTI's own size.
  std::uint32_t device_buffer_mb = 0;
  std::uint32_t cdp_buffer_mb = 0;
  std::uint32_t queue_mb = 1024;  // how far the launcher may fall behind a process
  // When the first window opens, in nanoseconds of the steady clock. 0 leaves it to `from_start`.
  std::uint64_t opens_at = 0;
  std::uint32_t owner = 0;        // the launcher's user
  std::uint32_t burst_slots = 0;  // in a cycle of --continuous; 0 to trace everything
  std::uint32_t burst_us = 20'000;
  std::uint32_t full_trace_ms = 3000;

  [[nodiscard]] bool in_bursts() const { return burst_slots != 0; }
  // Whether the launcher finds the lines of kernels.
  [[nodiscard]] bool sends_cubins() const { return source_lines || (counters && details); }
  bool operator==(const Settings&) const = default;
};

// "from-start=1 runtime-calls=0 ...". What the text lacks keeps its default.
std::string to_text(const Settings& settings);
// For a user to copy: only what differs from the default, as one word with commas.
std::string to_short_text(const Settings& settings);
Settings settings_from_text(std::string_view text);

// Those that the launcher put in this process's environment.
Settings inherited_settings();

}  // namespace gprof_lite::trace
