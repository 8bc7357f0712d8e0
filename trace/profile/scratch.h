#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/descriptor.h"

namespace gprof_lite::trace::profile {

// Bytes that are written once and read many times. The first are kept in memory and the rest in a
// file without a name, so a small profile needs no folder that can be written.
class Scratch {
 public:
  static constexpr std::size_t kBytesInMemory = 32 << 20;

  // Returns where they were put.
  std::uint64_t append(std::span<const std::byte> bytes);
  // From within what one append put.
  void read(std::uint64_t place, std::span<std::byte> bytes) const;

 private:
  std::vector<std::byte> memory_;
  Descriptor file_;
  std::uint64_t file_bytes_ = 0;
};

}  // namespace gprof_lite::trace::profile
