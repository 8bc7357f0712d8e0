#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/io.h"
#include "launcher/output/partial_file.h"

namespace gprof_lite::launcher {

// A file that appears complete or not at all. It replaces only the file that had its name at
// construction, so launchers that are given the same name do not overwrite each other.
class AtomicFile {
 public:
  // Throws Failure if it is already clear that it cannot be written. Without `overwrite`, a file of
  // that name must be empty or begin with `signature`, compressed or not.
  AtomicFile(std::string name, std::string_view signature, bool overwrite);

  [[nodiscard]] const std::string& name() const { return name_; }

  // Returns name() or, if that has been taken meanwhile, a name with the pid. Throws Failure.
  std::string write(std::uint32_t pid, const std::function<void(const Write&)>& produce);

 private:
  bool replace_old(PartialFile& partial);

  std::string name_;
  std::string path_;  // name_, with links resolved
  Descriptor old_;
};

}  // namespace gprof_lite::launcher
