#include "trace/settings.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <type_traits>

namespace gprof_lite::trace {
namespace {

template <class AnySettings, class Visit>
void for_each_setting(AnySettings& settings, const Visit& visit) {
  visit(" from-start=", settings.from_start);
  visit(" runtime-calls=", settings.runtime_calls);
  visit(" driver-calls=", settings.driver_calls);
  visit(" mute-getters=", settings.mute_getters);
  visit(" gpu-work=", settings.gpu_work);
  visit(" graph-nodes=", settings.graph_nodes);
  visit(" concurrent-kernels=", settings.concurrent_kernels);
  visit(" unified-memory=", settings.unified_memory);
  visit(" openacc=", settings.openacc);
  visit(" openmp=", settings.openmp);
  visit(" allocations=", settings.allocations);
  visit(" latency-timestamps=", settings.latency_timestamps);
  visit(" counters=", settings.counters);
  visit(" details=", settings.details);
  visit(" stacks=", settings.stacks);
  visit(" memory=", settings.memory);
  visit(" samples-all-threads=", settings.samples_all_threads);
  visit(" sample-frequency=", settings.sample_frequency);
  visit(" source-lines=", settings.source_lines);
  visit(" pc-period=", settings.pc_period);
  visit(" utilization=", settings.utilization);
  visit(" utilization-interval-us=", settings.utilization_interval_us);
  visit(" sensors=", settings.sensors);
  visit(" topology=", settings.topology);
  visit(" dependencies=", settings.dependencies);
  visit(" burst-slots=", settings.burst_slots);
  visit(" burst-us=", settings.burst_us);
  visit(" full-trace-ms=", settings.full_trace_ms);
  visit(" device-buffer-mb=", settings.device_buffer_mb);
  visit(" cdp-buffer-mb=", settings.cdp_buffer_mb);
  visit(" queue-mb=", settings.queue_mb);
  visit(" opens-at=", settings.opens_at);
  visit(" owner=", settings.owner);
}

}  // namespace

std::string to_text(const Settings& settings) {
  std::string text;
  for_each_setting(settings, [&text](std::string_view key, std::uint64_t value) {
    text.append(key).append(std::to_string(value));
  });
  return text;
}

std::string to_short_text(const Settings& settings) {
  const std::string defaults = to_text({}) + ' ';
  std::string text;
  for_each_setting(settings, [&](std::string_view key, std::uint64_t value) {
    const std::string word = std::string(key) + std::to_string(value);
    if (defaults.find(word + ' ') == std::string::npos) text += ',' + word.substr(1);
  });
  return text.erase(0, 1);
}

Settings settings_from_text(std::string_view text) {
  std::string words = ' ' + std::string(text);
  std::ranges::replace(words, ',', ' ');
  Settings settings;
  for_each_setting(settings, [&words](std::string_view key, auto& value) {
    const std::size_t at = words.find(key);
    if (at == std::string_view::npos) return;
    std::uint64_t number = 0;
    std::from_chars(words.data() + at + key.size(), words.data() + words.size(), number);
    value = static_cast<std::remove_reference_t<decltype(value)>>(number);
  });
  return settings;
}

Settings inherited_settings() {
  const char* text = std::getenv(kSettingsVariable);
  return settings_from_text(text != nullptr ? text : "");
}

}  // namespace gprof_lite::trace
