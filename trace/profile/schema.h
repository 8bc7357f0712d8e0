// The tables of a profile: nvprof's schema 26, and ours.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trace/event_types.h"

namespace gprof_lite::trace::profile {

inline constexpr int kWrittenVersion = 26;
inline constexpr int kOldestVersion = 8;
inline constexpr int kNewestVersion = 28;
// Raise it only for a change that an older reader would misread. A new table or column is not one.
inline constexpr int kOwnVersion = 3;

inline constexpr std::string_view kActivityPrefix = "CUPTI_ACTIVITY_KIND_";
inline constexpr std::string_view kOwnPrefix = "GPROF_LITE_";

// The text of string 0, which means no string.
inline constexpr std::string_view kNullString = "-- null --";

struct Column {
  std::string name;
  bool is_blob;
  int filler;  // what is written when no event gives a value: this number, or as many zero bytes
  bool is_real = false;
};

// Every table but Version and StringTable. Each starts with the key `_id_`, which is not listed.
struct Table {
  std::string name;
  std::vector<Column> columns;
  int required_since;  // the first of our formats that always has it; 0 if it is optional
};

std::span<const Table> all_tables();
const Table& table_named(std::string_view name);

inline std::string activity_table(std::string_view kind) {
  return std::string(kActivityPrefix).append(kind);
}
inline std::string own_table(std::string_view kind) { return std::string(kOwnPrefix).append(kind); }

template <class Event>
std::string table_of() {
  constexpr Storage kStorage = EventType<Event>::kStorage;
  return (kStorage.place == Storage::Place::own_table ? own_table : activity_table)(kStorage.table);
}

// With `extended`, the tables of API calls have our column for their stacks after nvprof's.
std::vector<Column> columns_in(const Table& table, bool extended);

// The statements that create every table, empty.
std::string schema_sql(bool extended = false);

}  // namespace gprof_lite::trace::profile
