#include "reporters/text/blocks.h"

#include <fmt/format.h>

#include "analysis/topology/topology.h"
#include "base/text.h"
#include "reporters/text/messages.h"

namespace gprof_lite::reporters::text {
namespace {

std::string link_line(const Section& section, const SectionRow& row) {
  const auto cell = [&](std::string_view key) { return row.cells[section.column(key)]; };
  std::string line;
  for (const std::string end : {"from", "to"}) {
    const std::string_view ports = cell(end + "_ports").text();
    line +=
        fmt::format("{}{}{}, ", printable(cell(end).text()), ports.empty() ? "" : " port ", ports);
  }
  if (const SectionCell rate = cell("bytes_per_second"); rate.known()) {
    const double gigabytes = rate.number() / 1e9;
    line += fmt::format("NVLink Bandwidth {:.{}f}GB/s, ", gigabytes, gigabytes < 100 ? 2 : 1);
  }
  line += fmt::format("Physical Links {}", whole(cell("links").number()));
  for (const auto& [bit, name] : topology::kAccessKinds) {
    const bool has_it = cell("access").text().find(name) != std::string_view::npos;
    line += fmt::format(", {} {}", name, has_it ? "True" : "False");
  }
  return line;
}

}  // namespace

std::string topology_block(const Section& section, Subject subject) {
  const bool is_pci = section.info().key == topology::kPci;
  const std::vector<SectionRow> rows = section.rows();
  if (rows.empty() && !is_pci)
    return message_line(subject, "NVLink topology is not present in this system.");
  std::string out = '\n' + message_line(subject, fmt::format("{}:", section.info().title));
  for (const SectionRow& row : rows) {
    out += is_pci ? fmt::format("{} -- {}", row.cells[0].text(), row.cells[1].text())
                  : link_line(section, row);
    out += '\n';
  }
  return out;
}

}  // namespace gprof_lite::reporters::text
