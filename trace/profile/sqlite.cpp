#include "trace/profile/sqlite.h"

#include <algorithm>
#include <cerrno>

#include "base/io.h"
#include "trace/profile/descriptor_vfs.h"
#include "trace/profile/error.h"

namespace gprof_lite::trace::profile {
namespace {

// A profile has some seventy entries, of 2 KiB at most.
constexpr int kMaxSchemaEntries = 4096;
constexpr int kMaxSchemaEntryBytes = 64 << 10;
// Steps of SQLite's virtual machine to read one entry.
constexpr int kMaxStepsPerEntry = 16;

}  // namespace

void fail_with_errno(int error) {
  if (error == ENOSPC || error == EDQUOT) {
    throw ProfileError(std::string(error == ENOSPC ? "the disk is full" : "the quota is used up") +
                       ". Free some space, or save to another disk.");
  }
  throw ProfileError(error_text(error) + ".");
}

// SQLite's messages quote the file's schema, which may hold anything.
std::string printable_ascii(std::string_view untrusted) {
  std::string text(untrusted.substr(0, 120));
  std::ranges::replace_if(text, [](char byte) { return byte < ' ' || byte > '~'; }, '?');
  return text;
}

void fail_as_corrupt(std::string_view detail) {
  throw ProfileError("it is corrupt (" + printable_ascii(detail) +
                     "). Copy it again, or profile the program again.");
}

void fail_as_past_limit(const std::string& cause) {
  throw ProfileError("it has " + cause +
                     ", which is past gprof-lite's limit. Copy it again, or profile less of the "
                     "program.");
}

Database::Database(Descriptor file, Mode mode) : file_(std::move(file)), mode_(mode) {
  const int access = mode == Mode::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(std::to_string(file_.get()).c_str(), &handle,
                                   access | SQLITE_OPEN_NOMUTEX, descriptor_vfs());
  handle_.reset(handle);
  check(code);
  if (mode == Mode::read) {
    restrict_to_stored_data();
  } else {
    run("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  }
}

void Database::restrict_to_stored_data() {
  constexpr std::pair<int, int> kSwitches[] = {
      {SQLITE_DBCONFIG_DEFENSIVE, 1},
      {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0},
      {SQLITE_DBCONFIG_ENABLE_VIEW, 0},
      {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0},
  };
  for (const auto& [option, value] : kSwitches) {
    check(sqlite3_db_config(handle(), option, value, nullptr));
  }
  check(sqlite3_drop_modules(handle(), nullptr));
  load_schema();
  sqlite3_limit(handle(), SQLITE_LIMIT_LENGTH, 2 * kMaxStringBytes);
  run("PRAGMA cell_size_check = ON; PRAGMA cache_size = -4096; PRAGMA temp_store = FILE");
  // With one open transaction, each lookup need not start its own.
  run("BEGIN");
}

// SQLite reads the whole schema, and any statistics, before the first statement. It would loop
// forever over pages that repeat.
void Database::load_schema() {
  sqlite3_limit(handle(), SQLITE_LIMIT_LENGTH, kMaxSchemaEntryBytes);
  const auto interrupt = [](void* /*context*/) { return 1; };
  sqlite3_progress_handler(handle(), kMaxSchemaEntries * kMaxStepsPerEntry, interrupt, nullptr);
  const std::string limit = std::to_string(kMaxSchemaEntries);
  const std::string one_too_many = "SELECT 1 FROM sqlite_master LIMIT 1 OFFSET " + limit;
  const auto found = [](void* /*context*/, int, char**, char**) { return 1; };
  const int code = sqlite3_exec(handle(), one_too_many.c_str(), found, nullptr, nullptr);
  sqlite3_progress_handler(handle(), 0, nullptr, nullptr);
  if (code == SQLITE_ABORT || code == SQLITE_INTERRUPT) {
    fail_as_past_limit("more than " + limit + " tables, indexes, views and triggers");
  }
  check(code);
}

void Database::run(const std::string& sql) {
  check(sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr));
}

sqlite3_file* Database::main_file() const {
  sqlite3_file* file = nullptr;
  check(
      sqlite3_file_control(handle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file)));
  return file;
}

void Database::read_bytes(std::uint64_t offset, std::span<std::uint8_t> bytes) const {
  sqlite3_file* file = main_file();
  check(file->pMethods->xRead(file, bytes.data(), static_cast<int>(bytes.size()),
                              static_cast<sqlite3_int64>(offset)));
}

Descriptor Database::release() {
  handle_.reset();
  return std::move(file_);
}

void Database::fail(int code) const {
  if (code == SQLITE_NOMEM) throw ProfileError("there is not enough memory.");
  const std::string message = sqlite3_errmsg(handle());
  int error = 0;
  sqlite3_file_control(handle(), "main", SQLITE_FCNTL_LAST_ERRNO, &error);
  if (error != 0) fail_with_errno(error);
  if (mode_ == Mode::write) throw ProfileError("SQLite failed (" + printable_ascii(message) + ").");
  if (code == SQLITE_TOOBIG) {
    fail_as_past_limit("a text of more than " +
                       std::to_string(sqlite3_limit(handle(), SQLITE_LIMIT_LENGTH, -1)) + " bytes");
  }
  if (code == SQLITE_FULL || code == SQLITE_CANTOPEN || code == SQLITE_IOERR) {
    throw ProfileError("a temporary file failed (" + printable_ascii(message) +
                       "). Set TMPDIR to a folder with room.");
  }
  fail_as_corrupt(message);
}

Statement::Statement(const Database& database, const std::string& sql) : database_(&database) {
  sqlite3_stmt* handle = nullptr;
  database.check(sqlite3_prepare_v2(database.handle(), sql.c_str(), -1, &handle, nullptr));
  handle_.reset(handle);
}

void Statement::bind_text(int parameter, std::string_view text) {
  // A null pointer would bind NULL.
  database_->check(sqlite3_bind_text(handle_.get(), parameter + 1, text.empty() ? "" : text.data(),
                                     static_cast<int>(text.size()), SQLITE_STATIC));
}

bool Statement::step() {
  const int code = sqlite3_step(handle_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) database_->fail(code);
  return code == SQLITE_ROW;
}

std::optional<std::string_view> Statement::blob(int column) const {
  if (sqlite3_column_type(handle_.get(), column) != SQLITE_BLOB) return std::nullopt;
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return std::string_view(bytes,
                          static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column)));
}

std::optional<std::string_view> Statement::text_or_blob(int column) const {
  if (sqlite3_column_type(handle_.get(), column) != SQLITE_TEXT) return blob(column);
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(handle_.get(), column));
  return std::string_view(text,
                          static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column)));
}

}  // namespace gprof_lite::trace::profile
