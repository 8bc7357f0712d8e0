#pragma once

#include <stdexcept>

namespace gprof_lite::trace {

// The message completes "cannot read FILE: " or "cannot write FILE: ". It names the cause and, if
// there is one, the remedy, and ends with a full stop.
class ProfileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gprof_lite::trace
