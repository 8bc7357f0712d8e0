#pragma once

#include <string>

#include "base/descriptor.h"

namespace gprof_lite::launcher {

// Owns a listening Unix socket, and a new folder for it that only the user can enter.
class SocketFolder {
 public:
  // Throws Failure.
  SocketFolder();
  SocketFolder(const SocketFolder&) = delete;
  SocketFolder& operator=(const SocketFolder&) = delete;
  ~SocketFolder() { remove(); }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int listener() const { return listener_.get(); }

  // False if the program, or whatever cleans the temporary folder, has removed it.
  [[nodiscard]] bool exists() const;

  // No process can connect after this. Those that have done so can still be accepted.
  void remove();

 private:
  bool listen_under(const std::string& parent);

  std::string folder_;
  std::string path_;
  Descriptor listener_;
};

}  // namespace gprof_lite::launcher
