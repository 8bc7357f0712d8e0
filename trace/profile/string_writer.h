#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "trace/profile/database_builder.h"
#include "trace/profile/rows.h"
#include "trace/profile/sqlite.h"

namespace gprof_lite::trace::profile {

// Fills StringTable, with each text once. Memory holds the recent ones. Once they are too many, an
// index in a temporary file finds the rest; if that file cannot be written, they are stored again.
class StringWriter {
 public:
  explicit StringWriter(DatabaseBuilder& database);

  // Never kNoString, even for an empty text.
  StringId id_of(std::string_view text);

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };
  struct Index {
    Index();
    // The text's id, which is `id` if the text is new.
    StringId find_or_add(std::string_view text, StringId id);

    Database database;
    Statement insert;
    Statement lookup;
  };

  // Its id if the index has one, or else next_id_.
  StringId look_up(std::string_view text);
  void store(std::string_view text);

  TableBuilder& table_;
  StringId next_id_ = kNoString;
  std::vector<std::uint8_t> record_;
  std::unordered_map<std::string, StringId, Hash, std::equal_to<>> recent_;
  std::size_t recent_bytes_ = 0;
  std::unique_ptr<Index> index_;
  bool index_failed_ = false;
};

}  // namespace gprof_lite::trace::profile
