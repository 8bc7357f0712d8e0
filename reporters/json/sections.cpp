// Writes sections of any shape. A row is an object, and a tree's has an array of `children`.
#include "reporters/json/parts.h"

#include "analysis/memory/tables.h"
#include "reporters/trimmed_rows.h"

namespace gprof_lite::reporters::json {
namespace {

using Placement = SectionInfo::Placement;

void add_cells(JsonWriter& json, const Section& section, const SectionRow& row,
               std::size_t first = 0) {
  if (row.scope.device) json.member("device", *row.scope.device);
  for (std::size_t column = first; column < row.cells.size(); ++column) {
    const std::string_view key = section.columns()[column].key;
    if (!key.empty()) write_cell(json.key(key), row.cells[column]);
  }
}

// Takes from `rows` those at this depth, with all below them. Parsers limit how deep a document may
// nest, so the rows of a very deep tree become siblings, and their `depth` tells them apart.
void write_rows(JsonWriter& json, const Section& section, std::span<const SectionRow>& rows,
                std::size_t depth = 0) {
  constexpr std::size_t kMaxNesting = 100;
  json.array([&] {
    while (!rows.empty() && rows.front().depth >= depth) {
      const SectionRow& row = rows.front();
      rows = rows.subspan(1);
      json.object([&] {
        add_cells(json, section, row);
        if (section.info().shape != SectionInfo::Shape::tree) return;
        json.member("depth", row.depth);
        write_rows(json.key("children"), section, rows, depth < kMaxNesting ? depth + 1 : SIZE_MAX);
      });
    }
  });
}

}  // namespace

void add_kernel_sections(JsonWriter& json, const Sections& sections, std::string_view symbol) {
  // The schema gives every kernel this key.
  if (find_section(sections, "metrics") == nullptr) json.key("metrics").object([] {});
  for (const auto& whole : sections) {
    const SectionInfo& info = whole->info();
    if (info.placement == Placement::process || info.placement == Placement::memory) continue;
    const std::unique_ptr<Section> section = whole->of_kernel(symbol);
    const std::vector<SectionRow> rows = section->rows();
    if (info.placement == Placement::kernel_array) {
      std::span rest(rows);
      write_rows(json.key(info.key), *section, rest);
    } else if (info.placement == Placement::kernel_map) {
      json.key(info.key).object([&] {
        for (const SectionRow& row : rows) {
          json.key(row.cells[0].text()).object([&] { add_cells(json, *section, row, 1); });
        }
      });
    } else if (!rows.empty()) {
      json.key(info.key).object([&] { add_cells(json, *section, rows.front()); });
    }
  }
}

void add_process_sections(JsonWriter& json, const Sections& sections, const Style& style,
                          LeftOut& left_out) {
  const auto add_all = [&](Placement placement) {
    for (const auto& section : sections) {
      if (section->info().placement != placement) continue;
      SectionTrim trim({}, {}, false, style);
      const std::vector<SectionRow> rows = trim.shown_rows(*section);
      std::span rest(rows);
      write_rows(json.key(section->info().key), *section, rest);
      left_out.emplace_back(section->info().key, trim.left_out_rows());
    }
  };
  add_all(Placement::process);
  const Section* gpus = find_section(sections, memory::kGpus);
  if (gpus == nullptr) return;
  json.key("memory").object([&] {
    json.member("peak_bytes", memory::highest_peak(*gpus));
    add_all(Placement::memory);
  });
}

}  // namespace gprof_lite::reporters::json
