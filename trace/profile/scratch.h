#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/descriptor.h"

namespace gprof_lite::trace::profile {

// Bytes that are written once and read many times. The first are kept in memory and the rest in an
// unnamed temporary file, so a small profile needs no writable folder.
class Scratch {
 public:
  static constexpr std::size_t kBytesInMemory = 32 << 20;

  // Returns their offset.
  std::uint64_t append(std::span<const std::byte> bytes);
  // The range must lie within what one append stored.
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  std::vector<std::byte> memory_;
  Descriptor file_;
  std::uint64_t file_bytes_ = 0;
};

}  // namespace gprof_lite::trace::profile
