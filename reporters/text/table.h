#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace gprof_lite::reporters::text {

enum class Content : std::uint8_t { words, count, percent, time, size };

struct Column {
  std::string_view title;
  Content content;
  int width;  // a least width: a longer cell pushes the rest of its row to the right
};

// Nothing, which prints as "-"; a count, time or size; a percentage; or words.
using Cell = std::variant<std::monostate, std::uint64_t, double, std::string_view>;

// Each is one line with its newline. Cells are right-aligned, two spaces apart.
std::string header_line(std::span<const Column> columns);
std::string row_line(std::span<const Column> columns, std::span<const Cell> cells);

// Where the last column starts.
std::size_t last_column_offset(std::span<const Column> columns);

}  // namespace gprof_lite::reporters::text
