// The parts of SQLite's file format that both reading and writing pages need.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace gprof_lite::trace::profile {

inline constexpr std::uint8_t kInteriorPage = 5;
inline constexpr std::uint8_t kLeafPage = 13;
inline constexpr std::size_t kLeafHeaderBytes = 8;
inline constexpr std::size_t kInteriorHeaderBytes = 12;  // the last four point to the last child
inline constexpr std::size_t kCellCountOffset = 3;
inline constexpr std::size_t kPageNumberBytes = 4;

// The header's user version, which SQLite leaves to us, has this value until a file is finished.
inline constexpr std::size_t kUserVersionOffset = 60;
inline constexpr std::uint32_t kUnfinishedMark = 0x70617274;  // "part"

template <std::size_t Bytes>
std::uint32_t read_big_endian(const void* bytes) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < Bytes; ++i)
    value = value << 8 | static_cast<const std::uint8_t*>(bytes)[i];
  return value;
}

template <std::size_t Bytes>
void write_big_endian(std::uint8_t* out, std::size_t value) {
  for (std::size_t at = Bytes; at-- > 0; value >>= 8) out[at] = static_cast<std::uint8_t>(value);
}

// Both take a value below 2^56.
inline std::size_t varint_bytes(std::uint64_t value) {
  return (static_cast<std::size_t>(std::bit_width(value | 1)) + 6) / 7;
}

inline std::uint8_t* write_varint(std::uint8_t* out, std::uint64_t value) {
  for (std::size_t left = varint_bytes(value); left-- > 0;) {
    *out++ = static_cast<std::uint8_t>(((value >> (7 * left)) & 0x7F) | (left > 0 ? 0x80 : 0));
  }
  return out;
}

}  // namespace gprof_lite::trace::profile
