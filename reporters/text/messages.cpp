#include "reporters/text/messages.h"

#include <fmt/format.h>

#include <bit>

namespace gprof_lite::reporters::text {
namespace {

struct Character {
  char32_t code;
  std::size_t size;  // 0 if the text does not start with well-formed UTF-8
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) return {};
  char32_t code = lead & (0x7FU >> size);
  for (const char next : text.substr(1, size - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if ((byte & 0xC0U) != 0x80) return {};
    code = (code << 6) | (byte & 0x3FU);
  }
  constexpr char32_t kLeastCode[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kLeastCode[size] || code > 0x10FFFF || surrogate) return {};
  return {code, size};
}

// C0, DEL and C1, and the characters that break a line or reverse the text after them.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

void append_printable(std::string& out, std::string_view text) {
  // Nearly every name is plain ASCII. This loop has no exit, so that it can be vectorised.
  unsigned char others = 0;
  for (const char byte : text) others |= static_cast<unsigned char>(byte - ' ') > '~' - ' ' ? 1 : 0;
  if (others == 0) {
    out += text;
    return;
  }
  while (!text.empty()) {
    const auto [code, size] = first_character(text);
    out += size == 0 || is_control(code) ? "?" : text.substr(0, size);
    text.remove_prefix(size == 0 ? 1 : size);
  }
}

std::string printable(std::string_view text) {
  std::string result;
  append_printable(result, text);
  return result;
}

std::string message_line(Subject subject, std::string_view text) {
  return subject ? fmt::format("=={}== {}\n", *subject, printable(text))
                 : fmt::format("======== {}\n", printable(text));
}

std::string error_line(std::string_view text) {
  return message_line(std::nullopt, fmt::format("Error: {}", text));
}

std::string warning_lines(Subject subject, std::span<const Warning> warnings) {
  std::string lines;
  for (const Warning& warning : warnings) {
    lines += message_line(subject, "Warning: " + warning.message);
  }
  return lines;
}

}  // namespace gprof_lite::reporters::text
