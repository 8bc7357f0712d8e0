#include "base/json_writer.h"

#include <nlohmann/json.hpp>

#include <utility>

#include "base/text.h"

namespace gprof_lite {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{64} << 10;

[[gnu::noinline]] std::string escaped(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace

// Flattening inlines std::string's appends, which matters over millions of events.
[[gnu::flatten]] JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  text_ += ':';
  if (layout_ <= Layout::spaced) text_ += ' ';
  has_key_ = true;
  return *this;
}

void JsonWriter::insert_members(const std::function<void(const Write&)>& print) {
  bool started = false;
  print([&](std::string_view piece) {
    if (piece.empty()) return;
    if (!std::exchange(started, true) && !std::exchange(is_first_, false)) text_ += ',';
    text_ += piece;
    if (write_ && text_.size() >= kPieceBytes) write_(std::exchange(text_, {}));
  });
}

[[gnu::flatten]] void JsonWriter::value(std::string_view text) {
  std::string& out = start_item();
  if (!is_printable_ascii<'"', '\\'>(text)) {
    out += escaped(text);
  } else {
    (out += '"').append(text) += '"';
  }
}

void JsonWriter::value(double number) { start_item() += nlohmann::json(number).dump(); }

void JsonWriter::thousandths(std::uint64_t number) {
  value(number / 1000);
  text_ += '.';
  for (const unsigned place : {100U, 10U, 1U})
    text_ += static_cast<char>('0' + (number / place % 10));
}

void JsonWriter::finish(std::string_view ending) {
  if (write_) write_(text_ += ending);
  text_.clear();
  is_first_ = true;
}

std::string& JsonWriter::start_item() {
  if (std::exchange(has_key_, false)) return text_;
  if (write_ && text_.size() >= kPieceBytes) {
    write_(text_);
    text_.clear();
  }
  if (!std::exchange(is_first_, false)) {
    text_ += ',';
    if (layout_ == Layout::spaced) text_ += ' ';
  }
  if (depth_ > 0) break_line();
  return text_;
}

void JsonWriter::break_line() {
  if (layout_ == Layout::indented) (text_ += '\n').append(2 * depth_, ' ');
  if (layout_ == Layout::lines) text_ += '\n';
}

}  // namespace gprof_lite
