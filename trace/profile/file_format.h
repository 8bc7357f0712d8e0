// The parts of SQLite's file format that both reading and writing pages need.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gprof_lite::trace::profile {

inline constexpr std::uint8_t kInteriorPage = 5;
inline constexpr std::uint8_t kLeafPage = 13;
inline constexpr std::size_t kLeafHeaderBytes = 8;
inline constexpr std::size_t kInteriorHeaderBytes = 12;  // the last four point to the last child
inline constexpr std::size_t kCellCountOffset = 3;

template <std::size_t Bytes>
std::uint32_t read_big_endian(const void* bytes) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < Bytes; ++i)
    value = value << 8 | static_cast<const std::uint8_t*>(bytes)[i];
  return value;
}

}  // namespace gprof_lite::trace::profile
