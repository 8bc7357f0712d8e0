#include "trace/profile/table_builder.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

namespace gprof_lite::trace::profile {
namespace {

// SQLite is the judge of what is built.
class BuiltTable : public testing::Test {
 protected:
  Descriptor file() const { return Descriptor(fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)); }

  void create() {
    ASSERT_EQ(ftruncate(file_.get(), 0), 0);
    Database(file(), Database::Mode::write)
        .run(
            "PRAGMA journal_mode = OFF; PRAGMA page_size = 4096; PRAGMA auto_vacuum = NONE;"
            "CREATE TABLE built(value); CREATE TABLE other(value UNIQUE)");
  }

  // Each row fills a leaf, and SQLite takes pages of its own between ours.
  void fill(std::int64_t rows) {
    constexpr std::size_t kBlobType = 12 + (2 * (TableBuilder::kMaxRecordBytes - 3));
    const std::array<std::uint8_t, TableBuilder::kMaxRecordBytes> record{3, 0x80 | (kBlobType >> 7),
                                                                         kBlobType & 0x7F};
    Database database(file(), Database::Mode::write);
    database.run("PRAGMA journal_mode = OFF; BEGIN");
    TableBuilder builder(database, "built");
    for (std::int64_t row = 0; row < rows; ++row) {
      builder.add(record);
      if (row % 50 == 0) database.run("INSERT INTO other VALUES(randomblob(3000))");
    }
    builder.finish();
    database.run("COMMIT");
  }

  std::string ask(const std::string& query) const {
    const Database database(file(), Database::Mode::write);
    Statement statement(database, query);
    return std::string(statement.step() ? statement.text_or_blob(0).value_or("") : "");
  }

  // Each row is looked up by its id, through the interior pages.
  std::string rows_found() const {
    return ask(
        "SELECT '' || count(*) FROM built AS one WHERE length(value) = 4058 AND "
        "EXISTS(SELECT 1 FROM built WHERE rowid = one.rowid)");
  }

 private:
  Descriptor file_{memfd_create("database", MFD_CLOEXEC)};
};

TEST_F(BuiltTable, IsSoundAroundEveryEdgeOfABatchOrAnInteriorPage) {
  for (const int rows : {0, 1, 2, 127, 128, 129, 256, 257, 258, 259, 512, 513, 514, 515, 1000}) {
    create();
    fill(rows);
    EXPECT_EQ(ask("PRAGMA integrity_check"), "ok") << rows;
    EXPECT_EQ(rows_found(), std::to_string(rows));
    EXPECT_EQ(ask("SELECT '' || count(*) FROM other"), std::to_string((rows + 49) / 50));
  }
}

TEST_F(BuiltTable, LeavesOutThePageThatSqliteKeepsForLocks) {
  constexpr off_t kGibibyte = off_t{1} << 30;
  create();
  // A sparse file that ends 16 pages short of it.
  const std::array<std::uint8_t, 4> pages{0x00, 0x03, 0xFF, 0xF0};
  ASSERT_EQ(pwrite(file().get(), pages.data(), pages.size(), 28), 4);
  ASSERT_EQ(ftruncate(file().get(), kGibibyte - (off_t{16} * 4096)), 0);
  fill(100);
  EXPECT_EQ(rows_found(), "100");
  std::array<std::uint8_t, 4096> page{1};
  ASSERT_EQ(pread(file().get(), page.data(), page.size(), kGibibyte), 4096);
  EXPECT_EQ(page, decltype(page){});
}

}  // namespace
}  // namespace gprof_lite::trace::profile
