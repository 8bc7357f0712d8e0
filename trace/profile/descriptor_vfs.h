// Lets SQLite work on a file that we have opened.
//
// SQLite's default VFS interprets file names (":memory:", "file:"), refuses paths over 512 bytes,
// and looks for journals beside the file. Through this one it sees a descriptor and nothing else.
#pragma once

namespace gprof_lite::trace::profile {

// The name of the VFS, for sqlite3_open_v2. A database's name is its descriptor in decimal; the
// descriptor stays the caller's. SQLITE_FCNTL_LAST_ERRNO gives the cause of a failed read or write.
const char* descriptor_vfs();

}  // namespace gprof_lite::trace::profile
