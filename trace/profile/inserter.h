// Inserts many rows with each statement, which is several times as fast as one with each.
#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "trace/profile/rows.h"
#include "trace/profile/sqlite.h"

namespace gprof_lite::trace::profile {

// The statement for that many rows. Its parameters are the `given` columns of each row in turn.
std::string insert_sql(const std::string& table, const std::vector<ColumnUse>& given,
                       std::size_t rows);

// Lets the writer flush all of its tables in one loop.
class AnyInserter {
 public:
  virtual ~AnyInserter() = default;

  // Inserts the rows that wait, and lets go of the database.
  virtual void finish() = 0;
};

template <class Row>
class Inserter : public AnyInserter {
 public:
  Inserter(const Database& database, std::string table, std::vector<AnyInserter*>& all)
      : database_(database), table_(std::move(table)) {
    all.push_back(this);
  }

  void add(const Row& row) {
    rows_.push_back(row);
    if (rows_.size() < kBatchRows) return;
    if (!batch_) batch_.emplace(prepare());
    insert(*batch_);
  }

  void finish() override {
    batch_.reset();
    if (rows_.empty()) return;
    Statement rest = prepare();
    insert(rest);
  }

 private:
  // The widest rows must stay within the 999 parameters that SQLite allowed before 3.32.
  static constexpr std::size_t kBatchRows = 32;

  Statement prepare() { return {database_, insert_sql(table_, columns_of<Row>(), rows_.size())}; }

  void insert(Statement& statement) {
    int parameter = 0;
    auto bind = [&]<class Field>(std::string_view /*name*/, const Field& field, Rule /*rule*/) {
      if constexpr (std::is_scalar_v<Field>) {
        statement.bind(parameter++, static_cast<std::int64_t>(field));
      } else {
        statement.bind_blob(parameter++, std::as_bytes(std::span(field)));
      }
    };
    for (Row& row : rows_) columns(bind, row);
    statement.step();
    statement.reset();
    rows_.clear();
  }

  const Database& database_;
  std::string table_;
  std::vector<Row> rows_;
  std::optional<Statement> batch_;
};

}  // namespace gprof_lite::trace::profile
