// Turns rows into records, as "Record Format" in SQLite's file format describes them.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "trace/profile/database_builder.h"
#include "trace/profile/rows.h"

namespace gprof_lite::trace::profile {

inline constexpr std::size_t kMaxBlobBytes = 56;

// Fills one table with rows of one type.
class Inserter {
 public:
  // `given` is columns_of() that type. The table's other columns get their fillers.
  Inserter(DatabaseBuilder& database, const std::string& table, const std::vector<ColumnUse>& given,
           bool extended = false);

  void add(auto row) {
    const std::size_t* index = indexes_.data();
    row.fields([&]<class Field>(std::string_view /*name*/, Field& field, Constraint /*unused*/) {
      Value& value = values_[*index++];
      if constexpr (std::is_same_v<Field, double>) {
        value = {.number = std::bit_cast<std::int64_t>(field), .is_real = true};
      } else if constexpr (std::is_scalar_v<Field>) {
        value.number = static_cast<std::int64_t>(field);
      } else {
        static_assert(sizeof field <= kMaxBlobBytes);
        value = {0, field.data(), std::span(field).size_bytes()};
      }
    });
    insert_values();
  }

 private:
  struct Value {
    std::int64_t number;
    const void* blob;  // null for a number
    std::size_t blob_bytes;
    bool is_real;  // and `number` has its bits
  };

  void insert_values();

  TableBuilder& builder_;
  std::vector<Value> values_;  // by column, then a spare one for the fields that have no column
  std::vector<std::size_t> indexes_;  // of each field's value
};

}  // namespace gprof_lite::trace::profile
