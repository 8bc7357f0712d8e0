// RAII wrappers for SQLite's handles. Every failure is a ProfileError.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace gprof_lite::trace::profile {

// No longer string is written, and a file with a much longer one is refused.
inline constexpr std::size_t kMaxStringBytes = 8 << 20;

class Database {
 public:
  // For reading, the file is untrusted: none of the SQL in it is ever run. For writing, there
  // is no journal.
  enum class Mode : std::uint8_t { read, write };

  Database(Descriptor file, Mode mode);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  void run(const std::string& sql);

  // Direct access to the file.
  void read_bytes(std::uint64_t offset, std::span<std::uint8_t> bytes) const;

  // Closes the database, and returns its file. Every Statement must have been destroyed.
  Descriptor release();

  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }
  void check(int code) const {
    if (code != SQLITE_OK) fail(code);
  }
  [[noreturn]] void fail(int code) const;

 private:
  struct Close {
    void operator()(sqlite3* handle) const { sqlite3_close_v2(handle); }
  };

  void restrict_to_stored_data();
  [[nodiscard]] sqlite3_file* main_file() const;
  void load_schema();

  Descriptor file_;
  Mode mode_;
  std::unique_ptr<sqlite3, Close> handle_;
};

// Parameters and columns both count from 0. What is bound must last until the next reset.
class Statement {
 public:
  Statement(const Database& database, const std::string& sql);

  void bind(int parameter, std::int64_t value) {
    database_->check(sqlite3_bind_int64(handle_.get(), parameter + 1, value));
  }
  void bind_text(int parameter, std::string_view text);

  // Whether there is another row.
  bool step();
  void reset() { sqlite3_reset(handle_.get()); }

  // These return nothing for a cell of another type. A view lasts until the next step or reset.
  [[nodiscard]] std::optional<std::int64_t> integer(int column) const {
    sqlite3_value* cell = sqlite3_column_value(handle_.get(), column);
    if (sqlite3_value_type(cell) != SQLITE_INTEGER) return std::nullopt;
    return sqlite3_value_int64(cell);
  }
  [[nodiscard]] std::optional<std::string_view> blob(int column) const;
  [[nodiscard]] std::optional<std::string_view> text_or_blob(int column) const;

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* handle) const { sqlite3_finalize(handle); }
  };

  const Database* database_;
  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

// At most 120 bytes, with "?" for any that is not printable ASCII.
std::string printable_ascii(std::string_view untrusted);
[[noreturn]] void fail_with_errno(int error);
[[noreturn]] void fail_as_corrupt(std::string_view detail);
// The cause reads like "more than 4096 devices".
[[noreturn]] void fail_as_past_limit(const std::string& cause);

}  // namespace gprof_lite::trace::profile
