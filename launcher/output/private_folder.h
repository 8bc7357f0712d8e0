#pragma once

#include <string>

#include "base/descriptor.h"

namespace gprof_lite::launcher {

// A new temporary folder that only the user can enter, for files and no folders. It is locked for
// as long as this exists, which tells it from one that a killed gprof-lite has left.
class PrivateFolder {
 public:
  // On failure, path() is empty and errno is set.
  explicit PrivateFolder(const std::string& parent);
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder() { remove(); }

  [[nodiscard]] const std::string& path() const { return path_; }
  // With its files. Async-signal-safe.
  void remove() const;

  // Removes this user's that were made on this host and are no longer locked.
  static void remove_abandoned(const std::string& parent);

 private:
  std::string path_;
  Descriptor folder_;
};

}  // namespace gprof_lite::launcher
