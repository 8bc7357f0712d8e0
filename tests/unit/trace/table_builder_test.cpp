#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "trace/profile/database_builder.h"
#include "trace/profile/file_format.h"
#include "trace/profile/sqlite.h"

namespace gprof_lite::trace::profile {
namespace {

// SQLite is the judge of what is built.
class BuiltTable : public testing::Test {
 protected:
  static constexpr std::size_t kFillsALeaf = TableBuilder::kMaxInlineBytes - 3;

  Descriptor file() const { return Descriptor(fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)); }

  DatabaseBuilder create() const {
    EXPECT_EQ(ftruncate(file_.get(), 0), 0);
    return {file(), "CREATE TABLE built(value); CREATE TABLE other(value)"};
  }

  static std::string text_of(std::size_t bytes) {
    std::string text;
    for (std::size_t at = 0; at < bytes; ++at) text += static_cast<char>('a' + (at % 23));
    return text;
  }

  static std::vector<std::uint8_t> record_of(std::size_t bytes) {
    const std::size_t type = 13 + (2 * bytes);
    std::vector<std::uint8_t> record(1 + varint_bytes(type) + bytes);
    record[0] = static_cast<std::uint8_t>(1 + varint_bytes(type));
    std::ranges::copy(text_of(bytes), write_varint(&record[1], type));
    return record;
  }

  std::string ask(const std::string& query) const {
    const Database database(file(), Database::Mode::write);
    Statement statement(database, query);
    return std::string(statement.step() ? statement.text_or_blob(0).value_or("") : "");
  }

  // Each row is looked up by its id, through the interior pages.
  int rows_found(const std::string& table = "built") const {
    return std::stoi(ask("SELECT '' || count(*) FROM " + table + " AS one WHERE length(value) > 0" +
                         " AND EXISTS(SELECT 1 FROM " + table + " WHERE rowid = one.rowid)"));
  }

  const std::vector<std::uint8_t> leaf = record_of(kFillsALeaf);

 private:
  Descriptor file_{memfd_create("database", MFD_CLOEXEC)};
};

TEST_F(BuiltTable, IsSoundAroundEveryEdgeOfABatchOrAnInteriorPage) {
  for (const int rows : {0, 1, 2, 63, 64, 65, 256, 257, 258, 259, 512, 513, 514, 515, 1000}) {
    DatabaseBuilder database = create();
    TableBuilder& table = database.open_table("built");
    for (int row = 0; row < rows; ++row) table.add(leaf);
    database.finish();
    EXPECT_EQ(ask("PRAGMA integrity_check"), "ok") << rows;
    EXPECT_EQ(rows_found(), rows);
  }
}

TEST_F(BuiltTable, HasTheRowsOfTheLastCommitAtEveryMoment) {
  DatabaseBuilder database = create();
  TableBuilder& table = database.open_table("built");
  TableBuilder& other = database.open_table("other");
  int committed = 0;
  for (int row = 1; row <= 540; ++row) {
    table.add(leaf);
    other.add(record_of(900));
    if (row % 100 == 0 || row < 4 || (row % 256) < 4) {
      ASSERT_EQ(rows_found(), committed);
      database.commit();
      ASSERT_EQ(rows_found(), committed = row);
      ASSERT_EQ(rows_found("other"), row);
    }
  }
  table.prepare();
  other.prepare();
  EXPECT_EQ(rows_found(), committed);
  database.finish();
  EXPECT_EQ(ask("PRAGMA integrity_check"), "ok");
  EXPECT_EQ(rows_found(), 540);
}

TEST_F(BuiltTable, DoesNotGrowWithTheNumberOfCommits) {
  DatabaseBuilder database = create();
  TableBuilder& table = database.open_table("built");
  for (int row = 0; row < 2000; ++row) {
    table.add(record_of(10));
    database.commit();
  }
  database.finish();
  EXPECT_EQ(ask("PRAGMA integrity_check"), "ok");
  EXPECT_LT(std::stoi(ask("SELECT '' || page_count FROM pragma_page_count")), 20);
}

TEST_F(BuiltTable, LongRecordsContinueOnOverflowPages) {
  DatabaseBuilder database = create();
  TableBuilder& table = database.open_table("built", 0);
  const std::array<std::size_t, 9> sizes{4058, 4059, 4577, 4578, 4579, 8150, 8151, 8152, 1 << 20};
  for (const std::size_t bytes : sizes) table.add(record_of(bytes));
  database.finish();
  EXPECT_EQ(ask("PRAGMA integrity_check"), "ok");
  for (std::size_t row = 0; row < sizes.size(); ++row) {
    EXPECT_TRUE(ask("SELECT value FROM built WHERE rowid = " + std::to_string(row)) ==
                text_of(sizes[row]))
        << sizes[row];
  }
}

TEST_F(BuiltTable, LeavesOutThePageThatSqliteKeepsForLocks) {
  constexpr off_t kGibibyte = off_t{1} << 30;
  create();
  // A sparse file that ends 16 pages short of it.
  const std::array<std::uint8_t, 4> pages{0x00, 0x03, 0xFF, 0xF0};
  ASSERT_EQ(pwrite(file().get(), pages.data(), pages.size(), 28), 4);
  ASSERT_EQ(ftruncate(file().get(), kGibibyte - (off_t{16} * 4096)), 0);
  PageFile sparse(file());
  TableBuilder table(sparse, 2, 1);
  for (int row = 0; row < 100; ++row) table.add(leaf);
  table.prepare();
  sparse.write_header();
  table.commit();
  EXPECT_EQ(rows_found(), 100);
  std::array<std::uint8_t, 4096> page{1};
  ASSERT_EQ(pread(file().get(), page.data(), page.size(), kGibibyte), 4096);
  EXPECT_EQ(page, decltype(page){});
}

}  // namespace
}  // namespace gprof_lite::trace::profile
