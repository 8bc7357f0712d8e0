#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/io.h"

namespace gprof_lite::launcher {

// Our own exit statuses. Those up to 20 are the same as nvprof's.
enum class Status : std::uint8_t {
  no_application = 3,
  internal_error = 4,
  bad_option = 5,
  missing_value = 6,
  not_executable = 9,
  not_found = 13,
  unreadable_profile = 20,
  incomplete = 30,  // under --strict
  regression = 31,  // under --fail-above
  timed_out = 124,  // as timeout(1)
};

// Ends gprof-lite with an error line. The message names the cause and, if there is one, the fix.
class Failure : public std::runtime_error {
 public:
  Failure(Status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Status status() const { return status_; }

 private:
  Status status_;
};

template <class... Arguments>
Failure bad_option(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return {Status::bad_option, fmt::format(format, std::forward<Arguments>(arguments)...)};
}

// For a system call that has just failed: "cannot ACTION: REASON."
inline Failure system_failure(std::string_view action, int error = errno) {
  return {Status::internal_error, fmt::format("cannot {}: {}.", action, error_text(error))};
}

}  // namespace gprof_lite::launcher
