#include "base/text.h"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

namespace gprof_lite {
namespace {

// C0, DEL and C1, and the characters that break a line or reverse the text after them.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

char32_t take_character(std::string_view& text) {
  rapidjson::MemoryStream bytes(text.data(), text.size());
  unsigned code = 0;
  const bool valid = rapidjson::UTF8<>::Decode(bytes, &code);
  text.remove_prefix(valid ? bytes.Tell() : 1);
  return valid ? code : kInvalidCharacter;
}

void append_utf8(std::string& out, char32_t character) {
  struct {
    std::string& text;
    void Put(char byte) { text += byte; }  // NOLINT(readability-identifier-naming): RapidJSON's
  } stream{out};
  const bool valid = character < 0xD800 || (character > 0xDFFF && character < kInvalidCharacter);
  rapidjson::UTF8<>::Encode(stream, valid ? character : kReplacementCharacter);
}

std::string_view first_bytes(std::string_view text, std::size_t count) {
  if (text.size() <= count) return text;
  while (count > 0 && (static_cast<unsigned char>(text[count]) & 0xC0U) == 0x80) --count;
  return text.substr(0, count);
}

void append_printable(std::string& out, std::string_view text) {
  if (is_printable_ascii(text)) {
    out += text;
    return;
  }
  while (!text.empty()) {
    const char32_t code = take_character(text);
    append_utf8(out, code == kInvalidCharacter || is_control(code) ? '?' : code);
  }
}

std::string printable(std::string_view text) {
  std::string result;
  append_printable(result, text);
  return result;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  const std::string text = std::to_string(count).append(" ");
  if (count == 1) return text + std::string(one);
  return text + (many.empty() ? std::string(one) + 's' : std::string(many));
}

}  // namespace gprof_lite
