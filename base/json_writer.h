// The one writer of JSON. It streams, so a document of any size takes little memory, and writes
// only ASCII, so that it reads the same under any locale and no name can act on a terminal.
//
//   json.object([&] {
//     json.member("pid", pid);
//     json.key("kernels").array([&] { ... });
//   });
#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <ranges>
#include <utility>

#include "base/io.h"

namespace gprof_lite {

// Empty text is written as null.
inline std::optional<std::string_view> or_null(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}
template <class Value>
std::optional<Value> null_unless(bool known, Value value) {
  return known ? std::optional(value) : std::nullopt;
}

class JsonWriter {
 public:
  // Of an object or array, and of those inside it that choose no other.
  enum class Layout : std::uint8_t {
    indented,  // an item a line
    spaced,    // {"a": 1, "b": 2}
    compact,   // {"a":1,"b":2}
    lines,     // a compact item a line
  };

  // Without `write`, the output stays in text(). A writer with a `depth` writes members for
  // another, whose object is that deep, to insert later.
  explicit JsonWriter(Layout layout, Write write = {}, std::size_t depth = 0)
      : write_(std::move(write)), layout_(layout), depth_(depth) {}

  void object(const auto& members, std::optional<Layout> layout = {}) {
    nest('{', '}', members, layout);
  }
  void array(const auto& items, std::optional<Layout> layout = {}) {
    nest('[', ']', items, layout);
  }

  // An array with an object for each item, to which `members(item)` adds.
  void objects(const auto& items, const auto& members) {
    array([&] {
      for (const auto& item : items) object([&] { members(item); });
    });
  }

  JsonWriter& key(std::string_view name);
  void member(std::string_view name, const auto& item) { key(name).value(item); }
  // Adds to the open object the members that another writer wrote, which `print` passes to a Write.
  void insert_members(const std::function<void(const Write&)>& print);
  void insert_members(std::string_view members) {
    if (!members.empty()) (std::exchange(is_first_, false) ? text_ : text_ += ',') += members;
  }

  void value(std::nullptr_t) { start_item() += "null"; }
  void value(std::same_as<bool> auto flag) { start_item() += flag ? "true" : "false"; }
  void value(std::string_view text);
  void value(double number);
  // `number` / 1000 with three decimals, exactly, which a double is not for large numbers.
  void thousandths(std::uint64_t number);
  template <std::integral Number>
    requires(!std::same_as<Number, bool>)
  void value(Number number) {
    char digits[24];
    const char* end = std::to_chars(digits, std::end(digits), number).ptr;
    start_item().append(digits, static_cast<std::size_t>(end - digits));
  }
  template <class Value>
  void value(const std::optional<Value>& item) {
    item ? value(*item) : value(nullptr);
  }
  template <std::ranges::range Items>
    requires(!std::convertible_to<Items, std::string_view>)
  void value(const Items& items) {
    array([&] {
      for (const auto& item : items) value(item);
    });
  }

  // What has not been passed to `write` yet.
  [[nodiscard]] const std::string& text() const { return text_; }
  // Passes that on, with `ending` after it. The next item is the first again.
  void finish(std::string_view ending = "");

 private:
  void nest(char opening, char closing, const auto& items, std::optional<Layout> layout) {
    start_item() += opening;
    const Layout inherited = layout_ == Layout::lines ? Layout::compact : layout_;
    const Layout outer = std::exchange(layout_, layout.value_or(inherited));
    ++depth_;
    is_first_ = true;
    items();
    --depth_;
    if (!std::exchange(is_first_, false)) break_line();
    text_ += closing;
    layout_ = outer;
  }
  std::string& start_item();
  void break_line();

  Write write_;
  std::string text_;
  Layout layout_;
  std::size_t depth_;
  bool is_first_ = true;
  bool has_key_ = false;
};

}  // namespace gprof_lite
