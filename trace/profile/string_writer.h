#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "trace/profile/rows.h"
#include "trace/profile/sqlite.h"

namespace gprof_lite::trace::profile {

// Fills StringTable, with each text once. Memory holds only the recent ones; the table's own index
// finds the rest.
class StringWriter {
 public:
  explicit StringWriter(const Database& database);

  // Never kNoString, even for an empty text.
  StringId id_of(std::string_view text);

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };

  StringId store(std::string_view text);

  const Database& database_;
  Statement insert_;
  Statement lookup_;
  StringId next_id_ = kNoString + 1;
  std::unordered_map<std::string, StringId, Hash, std::equal_to<>> recent_;
  std::size_t recent_bytes_ = 0;
};

}  // namespace gprof_lite::trace::profile
