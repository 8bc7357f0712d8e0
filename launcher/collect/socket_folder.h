#pragma once

#include <optional>
#include <string>

#include "base/descriptor.h"
#include "launcher/output/private_folder.h"

namespace gprof_lite::launcher {

// Owns a listening Unix socket, and a private folder for it. It also clears the folders that killed
// runs have left in the same place.
class SocketFolder {
 public:
  // Throws Failure.
  SocketFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int listener() const { return listener_.get(); }

  // False if the program, or whatever cleans the temporary folder, has removed it.
  [[nodiscard]] bool exists() const;

  // No process can connect after this. Those that have done so can still be accepted.
  void remove() { folder_.reset(); }

 private:
  bool listen_under(const std::string& parent);

  std::optional<PrivateFolder> folder_;
  std::string path_;
  Descriptor listener_;
};

}  // namespace gprof_lite::launcher
