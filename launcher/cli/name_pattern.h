#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gprof_lite::launcher {

// A name with nvprof's placeholders: %p for the process id, %h for the host, %q{VAR} for an
// environment variable, %% for a percent sign and, where allowed, %i for an object's id.
class NamePattern {
 public:
  enum class Id : std::uint8_t { forbidden, allowed };

  // Throws Failure, naming `option`, for an unknown placeholder or an unset variable.
  NamePattern(std::string_view pattern, std::string_view option, Id id = Id::forbidden);

  [[nodiscard]] bool has_pid() const { return placeholders_.find('p') != std::string::npos; }
  [[nodiscard]] std::string for_pid(std::uint32_t pid, std::uint32_t id = 0) const;

 private:
  std::vector<std::string> pieces_{""};
  std::string placeholders_;  // what stands between the pieces: 'p' or 'i'
};

}  // namespace gprof_lite::launcher
