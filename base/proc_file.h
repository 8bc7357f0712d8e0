#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <string>

#include "base/descriptor.h"

namespace gprof_lite {

// All of a file in /proc. Empty if its process has gone or is not ours to read.
inline std::string read_proc_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; file && (size = read(file.get(), block.data(), block.size())) > 0;) {
    text.append(block.data(), static_cast<std::size_t>(size));
  }
  return text;
}

}  // namespace gprof_lite
