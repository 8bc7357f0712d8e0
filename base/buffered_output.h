#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/io.h"

namespace gprof_lite {

// Buffers lines, to save system calls. Its owner calls flush() at the end.
class BufferedOutput {
 public:
  explicit BufferedOutput(const Write& write) : write_(write) {}

  // To append whole lines to, in place.
  std::string& lines() {
    if (buffer_.size() >= kPiece) flush();
    return buffer_;
  }

  void operator+=(std::string_view text) { lines() += text; }

  void flush() {
    if (!buffer_.empty()) write_(buffer_);
    buffer_.clear();
  }

 private:
  static constexpr std::size_t kPiece = std::size_t{64} << 10;

  const Write& write_;
  std::string buffer_;
};

}  // namespace gprof_lite
