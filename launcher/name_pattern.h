#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gprof_lite::launcher {

// A file name with nvprof's placeholders: %p for the process id, %h for the host, %q{VAR} for an
// environment variable and %% for a percent sign.
class NamePattern {
 public:
  // Throws Failure, naming `option`, for an unknown placeholder or an unset variable.
  NamePattern(std::string_view pattern, std::string_view option);

  [[nodiscard]] bool has_pid() const { return pieces_.size() > 1; }
  [[nodiscard]] std::string for_pid(std::uint32_t pid) const;

 private:
  std::vector<std::string> pieces_{""};  // the text around each %p
};

}  // namespace gprof_lite::launcher
