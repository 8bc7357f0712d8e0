// Which tables and columns an untrusted database has, and whether it is a profile that we can read.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/profile/sqlite.h"
#include "trace/profile/table_cursor.h"

namespace gprof_lite::trace::profile {

// Only stored data counts. Views, virtual tables and generated columns would run the file's SQL, so
// they are treated as absent. Names match in any letter case, as in SQL.
class DatabaseSchema {
 public:
  struct StoredColumn {
    std::size_t field;  // its index in a row
    bool is_row_id;
    std::optional<std::int64_t> default_value;
  };

  struct Shape {
    [[nodiscard]] const StoredColumn* find(std::string_view column) const;

    std::map<std::string, StoredColumn> columns;  // by name, in lower case
    std::uint64_t root_page = 0;
    bool has_row_ids = true;
  };

  // Throws unless the database is a profile of a version that we read.
  DatabaseSchema(const Database& database, Pages pages);

  [[nodiscard]] Pages pages() const { return pages_; }
  // The version of our own tables; 0 if the file has none of them.
  [[nodiscard]] std::int64_t own_format() const { return own_format_; }

  // Its writer was killed after a checkpoint.
  [[nodiscard]] bool is_unfinished() const { return is_unfinished_; }

  [[nodiscard]] bool has(std::string_view table) const;
  [[nodiscard]] bool is_computed(std::string_view table) const;
  [[nodiscard]] Shape shape(std::string_view table) const;
  // The GPROF_LITE_ tables that have rows and that we do not know. The names are untrusted.
  [[nodiscard]] const std::vector<std::string>& unknown_own_tables() const { return unknown_; }

 private:
  [[nodiscard]] bool has_rows(std::int64_t root_page) const;
  void check_is_profile() const;
  void check_versions();
  [[nodiscard]] std::optional<std::int64_t> version_in(const std::string& table) const;

  const Database& database_;
  Pages pages_;
  std::map<std::string, std::int64_t> root_pages_;  // by name, in lower case; 0 if not stored
  std::vector<std::string> unknown_;
  std::int64_t own_format_ = 0;
  bool is_unfinished_ = false;
};

}  // namespace gprof_lite::trace::profile
