#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "trace/events.h"

namespace gprof_lite::analysis::attribution {

// The names of the NVTX ranges that are open, on any thread, at the current point of a replay.
// Ranges that never end cannot make it grow without bound: it evicts the oldest.
class OpenRanges {
 public:
  // For the end of a range, returns the name of its start if that is known.
  std::optional<std::string> add(const trace::Marker& marker) {
    if (marker.kind == trace::MarkerKind::mark) return std::nullopt;
    std::optional<std::string> started = take(marker.id);
    if (marker.kind == trace::MarkerKind::range_end) return started;
    while (bytes_ >= kMaxBytes) take(by_start_.front().first);
    by_id_[marker.id] = by_start_.emplace(by_start_.end(), marker.id, marker.text);
    bytes_ += kEntryBytes + marker.text.size();
    return std::nullopt;
  }

  // Adds the marker and names it. None for an end whose start is unknown.
  std::optional<std::string> name_of(const trace::Marker& marker) {
    std::optional<std::string> started = add(marker);
    if (marker.kind == trace::MarkerKind::range_end) return started;
    return std::string(marker.text);
  }

  // Of the range that started last, or empty.
  [[nodiscard]] std::string_view latest() const {
    return by_start_.empty() ? std::string_view() : by_start_.back().second;
  }

 private:
  static constexpr std::size_t kMaxBytes = std::size_t{16} << 20;
  static constexpr std::size_t kEntryBytes = 96;

  std::optional<std::string> take(std::uint32_t id) {
    const auto node = by_id_.extract(id);
    if (!node) return std::nullopt;
    std::string name = std::move(node.mapped()->second);
    by_start_.erase(node.mapped());
    bytes_ -= kEntryBytes + name.size();
    return name;
  }

  std::list<std::pair<std::uint32_t, std::string>> by_start_;
  std::unordered_map<std::uint32_t, decltype(by_start_)::iterator> by_id_;
  std::size_t bytes_ = 0;
};

}  // namespace gprof_lite::analysis::attribution
