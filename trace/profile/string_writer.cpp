#include "trace/profile/string_writer.h"

#include <algorithm>
#include <limits>

#include "base/io.h"
#include "trace/profile/error.h"
#include "trace/profile/file_format.h"
#include "trace/profile/schema.h"

namespace gprof_lite::trace::profile {
namespace {

constexpr std::size_t kRecentBytes = 2 << 20;
constexpr std::size_t kOverheadPerEntry = 80;  // beside its text

const Database& with_index_table(Database& database) {
  database.run("BEGIN; CREATE TABLE ids(text PRIMARY KEY, id) WITHOUT ROWID");
  return database;
}

}  // namespace

StringWriter::Index::Index()
    : database(make_unnamed_file(), Database::Mode::write),
      insert(with_index_table(database), "INSERT OR IGNORE INTO ids VALUES(?, ?)"),
      lookup(database, "SELECT id FROM ids WHERE text = ?") {}

StringId StringWriter::Index::find_or_add(std::string_view text, StringId id) {
  insert.bind_text(0, text);
  insert.bind(1, id);
  insert.step();
  insert.reset();
  if (sqlite3_changes(database.handle()) != 0) return id;

  lookup.bind_text(0, text);
  if (lookup.step()) id = static_cast<StringId>(lookup.integer(0).value_or(id));
  lookup.reset();
  return id;
}

StringWriter::StringWriter(DatabaseBuilder& database)
    : table_(database.open_table("StringTable", kNoString)) {
  store(kNullString);
}

StringId StringWriter::id_of(std::string_view text) {
  text = text.substr(0, kMaxStringBytes);
  if (const auto known = recent_.find(text); known != recent_.end()) return known->second;
  const StringId id = look_up(text);
  if (id == next_id_) store(text);
  if (recent_bytes_ > kRecentBytes) {
    recent_.clear();
    recent_bytes_ = 0;
  }
  recent_bytes_ += text.size() + kOverheadPerEntry;
  recent_.emplace(text, id);
  return id;
}

StringId StringWriter::look_up(std::string_view text) try {
  if (!index_ && !index_failed_ && recent_bytes_ > kRecentBytes) {
    index_ = std::make_unique<Index>();
    for (const auto& [known, id] : recent_) index_->find_or_add(known, id);
  }
  return index_ ? index_->find_or_add(text, next_id_) : next_id_;
} catch (const ProfileError&) {
  index_.reset();
  index_failed_ = true;
  return next_id_;
}

void StringWriter::store(std::string_view text) {
  if (next_id_ == std::numeric_limits<StringId>::max()) {
    throw ProfileError("it would have more than " + std::to_string(next_id_) + " strings.");
  }
  const std::size_t type = 13 + (2 * text.size());
  const std::size_t header_bytes = 2 + varint_bytes(type);
  record_.resize(header_bytes + text.size());
  record_[0] = static_cast<std::uint8_t>(header_bytes);
  record_[1] = 0;  // the key is the row id, and NULL here
  std::ranges::copy(text, write_varint(&record_[2], type));
  table_.add(record_);
  ++next_id_;
}

}  // namespace gprof_lite::trace::profile
