#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/io.h"

namespace gprof_lite::launcher {

// Holds texts until they can be printed, in an unnamed file in $TMPDIR or /tmp. What cannot be
// written there stays in memory.
class TextSpool {
 public:
  // Returns its number. They count from 0.
  std::size_t begin_text() {
    texts_.emplace_back();
    return texts_.size() - 1;
  }
  void append(std::string_view bytes);

  // In the pieces in which it was appended. Throws Failure.
  void print(std::size_t text, const Write& write) const;

 private:
  struct Piece {
    std::uint64_t offset = 0;
    std::size_t size = 0;
    std::string in_memory;  // if it is not in the file
  };

  bool write_to_file(std::string_view bytes);

  std::vector<std::vector<Piece>> texts_;
  Descriptor file_;
  std::uint64_t file_bytes_ = 0;
  bool failed_ = false;
};

}  // namespace gprof_lite::launcher
