// Writes a new SQLite database. SQLite creates the tables, and TableBuilder fills them.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "trace/profile/table_builder.h"

namespace gprof_lite::trace::profile {

// If the process is killed, each table has the rows of the last commit or of the one under way.
// The file is locked with flock for as long as this exists. Every failure is a ProfileError.
class DatabaseBuilder {
 public:
  // The file is empty, and open for reading and writing. The SQL creates no index.
  DatabaseBuilder(Descriptor file, const std::string& sql);

  // Once for each table that the SQL left empty. Tables are committed in this order, so a row may
  // refer to those of an earlier table.
  TableBuilder& open_table(const std::string& name, std::uint64_t first_row_id = 1);

  void commit();
  // The last commit. Until this, the file has kUnfinishedMark.
  void finish();

 private:
  Descriptor create_tables(Descriptor file, const std::string& sql);

  std::map<std::string, std::uint32_t> root_pages_;
  PageFile file_;
  std::deque<TableBuilder> tables_;
};

}  // namespace gprof_lite::trace::profile
