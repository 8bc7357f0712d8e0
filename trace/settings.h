// What the launcher asks of every injector below it, and how that travels in the environment.
#pragma once

#include <string>
#include <string_view>

namespace gprof_lite::trace {

// The path of the launcher's socket. Without it the injector does nothing.
inline constexpr const char* kSocketVariable = "GPROF_LITE_SOCKET";
inline constexpr const char* kSettingsVariable = "GPROF_LITE_SETTINGS";

// How many calls of a hot getter are traced before it is muted.
inline constexpr unsigned kCallsBeforeMuting = 10'000;

struct Settings {
  bool from_start = true;
  bool runtime_calls = true;
  bool driver_calls = true;
  bool mute_getters = true;

  bool operator==(const Settings&) const = default;
};

// The words of the settings that are on, each followed by a comma.
std::string to_text(const Settings& settings);
Settings settings_from_text(std::string_view text);

}  // namespace gprof_lite::trace
