#include "trace/profile/database_schema.h"

#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "base/text.h"
#include "trace/profile/error.h"
#include "trace/profile/file_format.h"
#include "trace/profile/schema.h"

namespace gprof_lite::trace::profile {
namespace {

// A default is stored as it was written, such as +7, '7' or (0x7), so SQLite evaluates it. Without
// the letters of a keyword or a function, it can only be arithmetic.
std::optional<std::int64_t> integer_default(const Database& database, std::string_view written) {
  const std::string value = lower_case(written);
  const bool is_literal = value == "true" || value == "false" ||
                          value.find_first_not_of("0123456789abcdefx+-.'\"() ") == value.npos;
  if (value.empty() || value.size() > 64 || !is_literal) return std::nullopt;
  std::string quoted = value;
  std::ranges::replace(quoted, '"', '\'');
  try {
    Statement row(database, "SELECT CAST(v AS INTEGER) FROM (SELECT " + quoted +
                                " AS v) WHERE CAST(v AS INTEGER) = v");
    return row.step() ? row.integer(0) : std::nullopt;
  } catch (const ProfileError&) {
    return std::nullopt;
  }
}

}  // namespace

const DatabaseSchema::StoredColumn* DatabaseSchema::Shape::find(std::string_view column) const {
  const auto entry = columns.find(lower_case(column));
  return entry != columns.end() ? &entry->second : nullptr;
}

DatabaseSchema::DatabaseSchema(const Database& database, Pages pages)
    : database_(database), pages_(pages) {
  Statement entries(database,
                    "SELECT name, rootpage FROM sqlite_master WHERE type IN ('table', 'view')");
  while (entries.step()) {
    const std::string_view name = entries.text_or_blob(0).value_or("");
    const std::string key = lower_case(name);
    const std::int64_t root_page = root_pages_[key] = entries.integer(1).value_or(0);
    const auto is_this = [&](const Table& table) { return lower_case(table.name) == key; };
    if (key.starts_with(lower_case(kOwnPrefix)) && std::ranges::none_of(all_tables(), is_this) &&
        has_rows(root_page)) {
      unknown_.emplace_back(name);
    }
  }
  const bool ours = std::ranges::any_of(all_tables(), [&](const Table& table) {
    return table.name.starts_with(kOwnPrefix) && has(table.name);
  });
  own_format_ = ours ? 1 : 0;
  check_is_profile();
  check_versions();
}

bool DatabaseSchema::has(std::string_view table) const {
  const auto entry = root_pages_.find(lower_case(table));
  return entry != root_pages_.end() && entry->second > 0;
}

bool DatabaseSchema::is_computed(std::string_view table) const {
  return root_pages_.contains(lower_case(table)) && !has(table);
}

DatabaseSchema::Shape DatabaseSchema::shape(std::string_view table) const {
  Shape shape;
  if (!has(table)) return shape;
  shape.root_page = static_cast<std::uint64_t>(root_pages_.at(lower_case(table)));
  const auto pragma = [&](const char* name) {
    return Statement(database_, "PRAGMA main." + (name + ("(" + std::string(table) + ")")));
  };
  // Column indexes in the pragmas' results.
  constexpr int kName = 1;
  constexpr int kOrigin = 3;
  constexpr int kDefault = 4;
  constexpr int kPrimaryKeyIndex = 5;
  constexpr int kHidden = 6;
  constexpr int kVirtual = 2;  // of kHidden: generated, and not stored

  // Given a table, index_info lists its key only if it is WITHOUT ROWID.
  shape.has_row_ids = !pragma("index_info").step();
  // A primary key has an index of its own unless it is the row id.
  bool key_is_row_id = true;
  for (Statement indexes = pragma("index_list"); indexes.step();) {
    if (indexes.text_or_blob(kOrigin) == "pk") key_is_row_id = false;
  }
  std::size_t fields = 0;
  for (Statement columns = pragma("table_xinfo"); columns.step();) {
    if (columns.integer(kHidden) == 0) {
      shape.columns[lower_case(columns.text_or_blob(kName).value_or(""))] = {
          fields, key_is_row_id && columns.integer(kPrimaryKeyIndex) == 1,
          integer_default(database_, columns.text_or_blob(kDefault).value_or(""))};
    }
    if (columns.integer(kHidden) != kVirtual) ++fields;
  }
  return shape;
}

// Reads the root page's count of cells, so that neither the table's name nor its layout matters.
bool DatabaseSchema::has_rows(std::int64_t root_page) const {
  if (root_page <= 1 || std::cmp_greater(root_page, pages_.count)) return false;
  std::array<std::uint8_t, 2> cells{};
  database_.read_bytes(
      ((static_cast<std::uint64_t>(root_page) - 1) * pages_.page_bytes) + kCellCountOffset, cells);
  return read_big_endian<2>(cells.data()) != 0;
}

void DatabaseSchema::check_is_profile() const {
  if (has("StringIds") && !has("StringTable")) {
    throw ProfileError("it is an SQLite export of Nsight Systems. Open it with nsys stats.");
  }
  if (has("profStringTable") && !has("StringTable")) {
    throw ProfileError(
        "it is nvprof's profile of a program that did not use CUDA, and holds only the CPU samples "
        "of --cpu-profiling on. Open it with nvprof -i.");
  }
  const bool has_any =
      has("StringTable") ||
      std::ranges::any_of(all_tables(), [&](const Table& table) { return has(table.name); });
  if (!has_any) {
    throw ProfileError(
        "it is an SQLite database, but not a profile of nvprof or gprof-lite. Save one with -o "
        "FILE.");
  }
  for (const std::string table : {"Version", "StringTable"}) {
    if (is_computed(table)) fail_as_corrupt(table + " is a view or a virtual table");
    if (!has(table)) fail_as_corrupt("the table " + table + " is missing");
  }
}

void DatabaseSchema::check_versions() {
  const std::optional<std::int64_t> version = version_in("Version");
  const std::string own = own_table("VERSION");
  std::array<std::uint8_t, 4> mark{};
  database_.read_bytes(kUserVersionOffset, mark);
  is_unfinished_ = has(own) && read_big_endian<4>(mark.data()) == kUnfinishedMark;
  if (is_unfinished_ && flock(pages_.fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw ProfileError("it is still being written. Wait until its process has ended.");
  }
  // Releases that wrote no checkpoints filled both last.
  if (!version && has(own) && !version_in(own)) {
    throw ProfileError("it was never finished. Profile the program again.");
  }
  if (!version && !is_unfinished_) fail_as_corrupt("the table Version holds no version");
  if (version && (*version < kOldestVersion || *version > kNewestVersion)) {
    const bool old = *version < kOldestVersion;
    throw ProfileError("its version, " + std::to_string(*version) + ", is too " +
                       (old ? "old" : "new") + ": gprof-lite reads " +
                       std::to_string(kOldestVersion) + " to " + std::to_string(kNewestVersion) +
                       ". Open it with the nvprof that wrote it.");
  }
  if (!has(own)) return;
  const std::optional<std::int64_t> format = version_in(own);
  if (!format || *format < 1) fail_as_corrupt("the table " + own + " holds no version");
  if (*format > kOwnVersion) {
    throw ProfileError("its gprof-lite format, " + std::to_string(*format) +
                       ", is too new: this gprof-lite reads up to " + std::to_string(kOwnVersion) +
                       ". Upgrade gprof-lite.");
  }
  own_format_ = *format;
}

std::optional<std::int64_t> DatabaseSchema::version_in(const std::string& table) const {
  if (shape(table).find("version") == nullptr) return std::nullopt;
  Statement row(database_, "SELECT version FROM main." + table + " NOT INDEXED");
  return row.step() ? row.integer(0) : std::nullopt;
}

}  // namespace gprof_lite::trace::profile
