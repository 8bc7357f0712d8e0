#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "trace/events.h"

namespace gprof_lite::analysis::nvtx {

// Gives the end of a range the name of its start, in a replay. Ranges that never end cannot make it
// grow without bound: it forgets the lowest ids, which are the oldest.
class OpenNames {
 public:
  // None for an end whose start is unknown.
  std::optional<std::string> name_of(const trace::Marker& marker) {
    if (marker.kind == trace::MarkerKind::mark) return std::string(marker.text);
    std::optional<std::string> started = take(marker.id);
    if (marker.kind == trace::MarkerKind::range_end) return started;
    while (bytes_ >= kMaxBytes) take(names_.begin()->first);
    names_.emplace(marker.id, marker.text);
    bytes_ += kEntryBytes + marker.text.size();
    return std::string(marker.text);
  }

 private:
  static constexpr std::size_t kMaxBytes = std::size_t{16} << 20;
  static constexpr std::size_t kEntryBytes = 96;

  std::optional<std::string> take(std::uint32_t id) {
    auto node = names_.extract(id);
    if (!node) return std::nullopt;
    bytes_ -= kEntryBytes + node.mapped().size();
    return std::move(node.mapped());
  }

  std::map<std::uint32_t, std::string> names_;
  std::size_t bytes_ = 0;
};

}  // namespace gprof_lite::analysis::nvtx
