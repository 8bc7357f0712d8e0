#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/io.h"

namespace gprof_lite::reporters::html {

// Encodes a stream as it is written. Its owner calls finish() at the end.
class Base64 {
 public:
  explicit Base64(const Write& write) : write_(write) {}

  void add(std::string_view bytes) {
    std::string text;
    for (const char byte : bytes) {
      bits_ = (bits_ << 8) | static_cast<unsigned char>(byte);
      for (count_ += 8; count_ >= 6; count_ -= 6) text += kDigits[(bits_ >> (count_ - 6)) & 63];
    }
    write_(text);
  }

  void finish() {
    if (count_ > 0)
      write_(kDigits[(bits_ << (6 - count_)) & 63] + std::string(3 - count_ / 2, '='));
  }

 private:
  static constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

  const Write& write_;
  std::uint32_t bits_ = 0;
  unsigned count_ = 0;  // of the low bits that are not written yet
};

}  // namespace gprof_lite::reporters::html
