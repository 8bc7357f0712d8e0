#include "analysis/sections/section.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "analysis/names.h"

namespace gprof_lite::analysis {

std::string_view unit_word(Unit unit) {
  constexpr std::string_view kWords[] = {"count", "ratio", "percent", "bytes", "bytes_per_second",
                                         "level", "time",  "giga",    "text",  "text"};
  static_assert(std::size(kWords) == static_cast<std::size_t>(Unit::varies) + 1);
  return kWords[static_cast<std::size_t>(unit)];
}

double SectionCell::number() const {
  if (const auto* whole = std::get_if<std::uint64_t>(&value)) return static_cast<double>(*whole);
  return std::holds_alternative<double>(value) ? std::get<double>(value) : 0;
}

std::string_view SectionCell::text() const {
  return std::holds_alternative<std::string_view>(value) ? std::get<std::string_view>(value) : "";
}

std::shared_ptr<const KernelName> kernel_scope(const std::string& symbol) {
  return std::make_shared<KernelName>(KernelName{kernel_name(symbol, true), symbol});
}

std::size_t Section::column(std::string_view key) const {
  return static_cast<std::size_t>(std::ranges::find(columns_, key, &ColumnInfo::key) -
                                  columns_.begin());
}

std::vector<SectionRow> Section::rows() const {
  std::vector<SectionRow> rows = rows_as_added();
  const std::size_t by = info_.order_by.empty() ? 0 : column(info_.order_by);
  // A series runs from the earliest time, and any other order from the largest value.
  const double sign = info_.shape == SectionInfo::Shape::series ? 1
                      : info_.order_by.empty()                  ? 0
                                                                : -1;
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) {
    return std::tuple(rows[index].scope.device, sign * rows[index].cells.at(by).number(), index);
  });
  // Depth first, with a stack of our own, since a tree may be very deep.
  std::vector<std::size_t> stack;
  std::vector<std::vector<std::size_t>> children(rows.size());
  for (const std::size_t index : std::views::reverse(order)) {
    const std::optional<std::size_t> parent = rows[index].scope.parent;
    (parent ? children[*parent] : stack).push_back(index);
  }
  std::vector<SectionRow> ordered;
  while (!stack.empty()) {
    const std::size_t index = stack.back();
    stack.pop_back();
    for (const std::size_t child : children[index]) {
      rows[child].depth = rows[index].depth + 1;
      stack.push_back(child);
    }
    ordered.push_back(std::move(rows[index]));
  }
  return ordered;
}

std::vector<SectionRow> Section::visible_rows() const {
  std::vector<SectionRow> visible = rows();
  std::erase_if(visible, [](const SectionRow& row) { return row.is_placeholder; });
  return visible;
}

const Section* find_section(const Sections& sections, std::string_view key) {
  for (const auto& section : sections) {
    if (section->info().key == key) return section.get();
  }
  return nullptr;
}

}  // namespace gprof_lite::analysis
