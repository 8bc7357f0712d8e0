#pragma once

#include <string>
#include <vector>

#include "analysis/report.h"
#include "base/descriptor.h"

namespace gprof_lite::launcher {

// Hears from the processes that started CUDA and could not connect; see trace/unreachable.h.
class UnreachableProcesses {
 public:
  UnreachableProcesses();

  // For trace::unreachable::kVariable.
  [[nodiscard]] const std::string& variable() const { return variable_; }

  // Hears no more after this. A socket that `was_removed` explains why one was not found.
  std::vector<analysis::Warning> take_warnings(bool was_removed);

 private:
  std::string variable_;
  Descriptor socket_;
};

}  // namespace gprof_lite::launcher
