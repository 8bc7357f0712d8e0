#include "trace/settings.h"

namespace gprof_lite::trace {
namespace {

struct Switch {
  std::string_view word;
  bool Settings::* value;
};

constexpr Switch kSwitches[] = {
    {"from-start,", &Settings::from_start},
    {"runtime-calls,", &Settings::runtime_calls},
    {"driver-calls,", &Settings::driver_calls},
    {"mute-getters,", &Settings::mute_getters},
};

}  // namespace

std::string to_text(const Settings& settings) {
  std::string text;
  for (const auto& [word, value] : kSwitches) {
    if (settings.*value) text += word;
  }
  return text;
}

Settings settings_from_text(std::string_view text) {
  Settings settings;
  for (const auto& [word, value] : kSwitches) {
    settings.*value = text.find(word) != std::string_view::npos;
  }
  return settings;
}

}  // namespace gprof_lite::trace
