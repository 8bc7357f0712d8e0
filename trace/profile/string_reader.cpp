#include "trace/profile/string_reader.h"

namespace gprof_lite::trace::profile {
namespace {

constexpr std::size_t kRecentStrings = 1024;
constexpr std::size_t kMaxRecentStringBytes = 1024;

// A table that was copied with CREATE TABLE AS has lost its key, and every lookup would scan it.
//
// A corrupt file can lead a SELECT to one page many times over, almost without end. So the text
// is counted, and so are the rows that add nothing.
void copy_with_key(Database& database, const Limits& limits) {
  database.run("CREATE TEMP TABLE keyed_strings(_id_ INTEGER PRIMARY KEY, value)");
  Statement insert(database, "INSERT OR IGNORE INTO temp.keyed_strings VALUES(?, ?)");
  Statement scan(database, "SELECT _id_, value FROM main.StringTable NOT INDEXED");
  Quota quota(limits, fail_as_past_limit);
  for (std::size_t useless = 0; scan.step();) {
    const std::optional<std::int64_t> id = scan.integer(0);
    const std::optional<std::string_view> text = scan.text_or_blob(1);
    quota.count_text(text.value_or("").size() + scan.text_or_blob(0).value_or("").size());
    if (id && text) {
      insert.bind(0, *id);
      insert.bind_text(1, *text);
      insert.step();
      insert.reset();
      if (sqlite3_changes(database.handle()) != 0) continue;
    }
    if (++useless > limits.names) fail_as_corrupt("the rows of StringTable repeat");
  }
}

Statement prepare_lookup(Database& database, const DatabaseSchema& schema, const Limits& limits) {
  const DatabaseSchema::Shape shape = schema.shape("StringTable");
  const DatabaseSchema::StoredColumn* id = shape.find("_id_");
  if (id == nullptr || shape.find("value") == nullptr) {
    fail_as_corrupt("StringTable lacks the column _id_ or value");
  }
  if (!id->is_row_id) copy_with_key(database, limits);
  const std::string table = id->is_row_id ? "main.StringTable" : "temp.keyed_strings";
  return {database, "SELECT value FROM " + table + " NOT INDEXED WHERE _id_ = ?"};
}

}  // namespace

StringReader::StringReader(Database& database, const DatabaseSchema& schema, Quota& quota)
    : quota_(quota),
      lookup_(prepare_lookup(database, schema, quota.limits())),
      recent_(kRecentStrings) {}

std::string_view StringReader::text(StringId id, ColumnName column, Findings& findings) {
  return find(id, column, findings).value_or("");
}

NameId StringReader::name(StringId id, ColumnName column, Findings& findings) {
  if (const auto known = name_of_id_.find(id); known != name_of_id_.end()) return known->second;
  const std::optional<std::string_view> text = find(id, column, findings);
  if (!text) return kNoName;
  quota_.count(Name{*text});
  return name_of_id_[id] = name(*text);
}

// Reports group by NameId, so one text under two ids must still be one name.
NameId StringReader::name(std::string_view text) {
  auto entry = name_of_text_.find(text);
  if (entry == name_of_text_.end()) {
    const std::string& kept = names_.emplace_back(text);
    entry = name_of_text_.emplace(kept, static_cast<NameId>(names_.size())).first;
  }
  return entry->second;
}

std::optional<std::string_view> StringReader::find(StringId id, ColumnName column,
                                                   Findings& findings) {
  if (id == kNoString) return std::nullopt;
  Recent& recent = recent_[id % kRecentStrings];
  if (recent.id == id) return recent.text;

  lookup_.reset();
  lookup_.bind(0, id);
  const std::optional<std::string_view> text =
      lookup_.step() ? lookup_.text_or_blob(0) : std::nullopt;
  if (!text) {
    findings.damaged(std::string(column.first) + '.' + std::string(column.second) +
                     " refers to a string that StringTable lacks in rows that were left unnamed");
  } else if (text->size() <= kMaxRecentStringBytes) {
    recent.id = id;
    recent.text = *text;
  }
  return text;
}

}  // namespace gprof_lite::trace::profile
