#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "reporters/print.h"

namespace gprof_lite::launcher {

// A file that appears whole or not at all. It replaces only what had its name when this was made,
// so launchers that share a name lose nothing.
class AtomicFile {
 public:
  // Throws Failure if it is plain that it could not be written. Without `overwrite`, a file of that
  // name must be empty or begin with `opening`, compressed or not.
  AtomicFile(std::string name, std::string_view opening, bool overwrite);

  [[nodiscard]] const std::string& name() const { return name_; }

  // Returns name() or, if that has been taken meanwhile, a name with the pid. Throws Failure.
  std::string write(std::uint32_t pid, const std::function<void(const Write&)>& produce);

 private:
  bool replace_old(const std::string& partial);

  std::string name_;
  std::string path_;  // where the name's links lead
  Descriptor old_;
};

}  // namespace gprof_lite::launcher
