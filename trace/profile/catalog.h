// Which tables and columns an untrusted database has, and whether it is a profile that we can read.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "trace/profile/sqlite.h"

namespace gprof_lite::trace::profile {

// Only stored data counts. Views, virtual tables and generated columns are the file's own code, and
// are as good as absent. Names match in any letter case, as in SQL.
class Catalog {
 public:
  class Shape {
   public:
    [[nodiscard]] bool has(std::string_view column) const;
    // Whether `_id_` is the row id, so that rows are stored in its order and found by it quickly.
    [[nodiscard]] bool keyed() const { return keyed_; }

   private:
    friend Catalog;

    std::set<std::string> columns_;
    bool keyed_ = false;
  };

  // Throws unless the database is a profile of a version that we read.
  Catalog(const Database& database, std::uint64_t file_bytes);

  [[nodiscard]] const Database& database() const { return database_; }
  [[nodiscard]] bool written_by_us() const { return written_by_us_; }

  [[nodiscard]] bool has(std::string_view table) const;
  [[nodiscard]] bool is_computed(std::string_view table) const;
  [[nodiscard]] Shape shape(std::string_view table) const;

  // A corrupt file can lead to one page many times over, for a scan with no end in sight. This
  // throws once a scan has given more rows than the file has room for.
  void check_row_count(std::uint64_t rows) const;

 private:
  void check_is_profile() const;
  void check_versions() const;
  [[nodiscard]] std::optional<std::int64_t> version_in(const std::string& table) const;

  const Database& database_;
  std::uint64_t file_bytes_;
  std::map<std::string, bool> is_stored_;  // by name, in lower case
  bool written_by_us_ = false;
};

}  // namespace gprof_lite::trace::profile
