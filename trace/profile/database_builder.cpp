#include "trace/profile/database_builder.h"

#include <sys/file.h>

#include "trace/profile/file_format.h"
#include "trace/profile/sqlite.h"

namespace gprof_lite::trace::profile {

DatabaseBuilder::DatabaseBuilder(Descriptor file, const std::string& sql)
    : file_(create_tables(std::move(file), sql)) {}

Descriptor DatabaseBuilder::create_tables(Descriptor file, const std::string& sql) {
  // Commits reuse pages, which would mislead a reader. Some file systems have no locks.
  flock(file.get(), LOCK_EX | LOCK_NB);
  Database database(std::move(file), Database::Mode::write);
  database.run("PRAGMA page_size = 4096; PRAGMA auto_vacuum = NONE; BEGIN; PRAGMA user_version = " +
               std::to_string(kUnfinishedMark) + ";" + sql + "; COMMIT");
  for (Statement tables(database, "SELECT name, rootpage FROM sqlite_master"); tables.step();) {
    root_pages_.emplace(tables.text_or_blob(0).value_or(""), tables.integer(1).value_or(0));
  }
  return database.release();
}

TableBuilder& DatabaseBuilder::open_table(const std::string& name, std::uint64_t first_row_id) {
  return tables_.emplace_back(file_, root_pages_.at(name), first_row_id);
}

void DatabaseBuilder::commit() {
  for (TableBuilder& table : tables_) table.prepare();
  file_.write_header();
  for (TableBuilder& table : tables_) table.commit();
}

void DatabaseBuilder::finish() {
  commit();
  file_.finish();
}

}  // namespace gprof_lite::trace::profile
