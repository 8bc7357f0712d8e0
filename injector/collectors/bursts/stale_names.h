#pragma once

#include <set>
#include <string>

#include "injector/collectors/context.h"

namespace gprof_lite::injector {

// Counts the kernels that may have an unloaded kernel's name. KernelNames corrects those from the
// launch's callback, which bursts do without.
class StaleNames {
 public:
  explicit StaleNames(CollectorContext& context);

  // On the sender thread, like all that uses the members.
  void report(EventQueue& events);

 private:
  std::set<std::string, std::less<>> unloaded_;
  std::uint64_t count_ = 0;
};

}  // namespace gprof_lite::injector
