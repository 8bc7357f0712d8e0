#include "trace/profile/inserter.h"

#include <algorithm>

#include "trace/profile/schema.h"

namespace gprof_lite::trace::profile {

std::string insert_sql(const std::string& table, const std::vector<ColumnUse>& given,
                       std::size_t rows) {
  std::string names;
  std::string values;
  const auto append = [&](std::string_view name, std::string_view value) {
    names.append(names.empty() ? "(" : ",").append(name);
    values.append(values.empty() ? "(" : ",").append(value);
  };
  for (const ColumnUse& use : given) append(use.name, "?");
  for (const Column& column : table_named(table).columns) {
    if (std::ranges::count(given, column.name, &ColumnUse::name) == 0) {
      append(column.name, column.filler);
    }
  }
  // OR FAIL spares SQLite a journal for undoing half a statement.
  std::string sql = "INSERT OR FAIL INTO " + table + names + ") VALUES";
  for (std::size_t row = 0; row < rows; ++row) {
    sql.append(row == 0 ? "" : ",").append(values).append(")");
  }
  return sql;
}

}  // namespace gprof_lite::trace::profile
