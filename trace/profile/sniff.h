// Identifies a file before SQLite sees it, since SQLite calls every wrong file "not a database"
// and reads a truncated one until it reaches the missing part.
#pragma once

#include <string>

#include "base/descriptor.h"
#include "trace/profile/table_cursor.h"

namespace gprof_lite::trace::profile {

struct DatabaseFile {
  Descriptor descriptor;
  Pages pages;
};

// Opens a complete SQLite database for reading, or throws a ProfileError that says what it is
// instead.
DatabaseFile open_database_file(const std::string& path);

}  // namespace gprof_lite::trace::profile
