#include "trace/profile/string_writer.h"

#include "trace/profile/schema.h"

namespace gprof_lite::trace::profile {
namespace {

constexpr std::size_t kRecentBytes = 2 << 20;
constexpr std::size_t kOverheadPerEntry = 80;  // beside its text

// String 0 already has this text, but SQLite treats a blob with the same bytes as a distinct value.
void bind_value(Statement& statement, int parameter, std::string_view text) {
  if (text == kNullString) {
    statement.bind_blob(parameter, std::as_bytes(std::span(text)));
  } else {
    statement.bind_text(parameter, text);
  }
}

}  // namespace

StringWriter::StringWriter(const Database& database)
    : database_(database),
      insert_(database, "INSERT OR IGNORE INTO StringTable VALUES(?, ?)"),
      lookup_(database, "SELECT _id_ FROM StringTable WHERE value = ?") {
  insert_.bind(0, kNoString);
  insert_.bind_text(1, kNullString);
  insert_.step();
  insert_.reset();
}

StringId StringWriter::id_of(std::string_view text) {
  text = text.substr(0, kMaxStringBytes);
  if (const auto known = recent_.find(text); known != recent_.end()) return known->second;
  if (recent_bytes_ > kRecentBytes) {
    recent_.clear();
    recent_bytes_ = 0;
  }
  recent_bytes_ += text.size() + kOverheadPerEntry;
  return recent_.emplace(text, store(text)).first->second;
}

StringId StringWriter::store(std::string_view text) {
  insert_.bind(0, next_id_);
  bind_value(insert_, 1, text);
  insert_.step();
  insert_.reset();
  if (sqlite3_changes(database_.handle()) != 0) return next_id_++;

  bind_value(lookup_, 0, text);
  lookup_.step();
  const auto id = static_cast<StringId>(lookup_.integer(0).value_or(kNoString));
  lookup_.reset();
  return id;
}

}  // namespace gprof_lite::trace::profile
