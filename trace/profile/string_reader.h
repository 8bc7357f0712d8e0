#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "trace/profile/database_schema.h"
#include "trace/profile/findings.h"
#include "trace/profile/rows.h"
#include "trace/quota.h"

namespace gprof_lite::trace::profile {

using ColumnName = std::pair<std::string_view, std::string_view>;  // table and column

// Looks up a profile's strings as they are needed. Only those that become Names are kept, since a
// profile may have millions of others, one for each marker.
//
// An id that StringTable lacks reads as no string, and is counted in `findings` against `column`.
class StringReader {
 public:
  // Each id that becomes a name counts against the quota.
  StringReader(Database& database, const DatabaseSchema& schema, Quota& quota);

  // The text lasts until the next call of this or of name().
  std::string_view text(StringId id, ColumnName column, Findings& findings);
  NameId name(StringId id, ColumnName column, Findings& findings);
  // For a text that is not from the file.
  NameId name(std::string_view text);

  // In the order of their ids, from 1.
  [[nodiscard]] const std::deque<std::string>& names() const { return names_; }
  [[nodiscard]] std::string_view text_of(NameId name) const {
    return name == kNoName ? std::string_view() : names_[name - 1];
  }

 private:
  struct Recent {
    StringId id = kNoString;
    std::string text;
  };

  std::optional<std::string_view> find(StringId id, ColumnName column, Findings& findings);

  Quota& quota_;
  Statement lookup_;
  std::vector<Recent> recent_;  // by id, modulo its size
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, NameId> name_of_text_;
  std::unordered_map<StringId, NameId> name_of_id_;
};

}  // namespace gprof_lite::trace::profile
