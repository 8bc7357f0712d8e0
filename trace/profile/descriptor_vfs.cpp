#include "trace/profile/descriptor_vfs.h"

#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>

#include "base/io.h"

namespace gprof_lite::trace::profile {
namespace {

struct File {
  sqlite3_file base;
  int fd;
  int error;
  bool read_only;
};

File& file_of(sqlite3_file* base) { return *reinterpret_cast<File*>(base); }

int fail(sqlite3_file* file, int code) {
  file_of(file).error = errno;
  return code;
}

int read_file(sqlite3_file* file, void* buffer, int size, sqlite3_int64 offset) {
  auto* out = static_cast<char*>(buffer);
  auto left = static_cast<std::size_t>(size);
  while (left > 0) {
    const ssize_t got = pread(file_of(file).fd, out, left, offset);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return fail(file, SQLITE_IOERR_READ);
    if (got == 0) {
      std::memset(out, 0, left);
      return SQLITE_IOERR_SHORT_READ;
    }
    out += got;
    offset += got;
    left -= static_cast<std::size_t>(got);
  }
  return SQLITE_OK;
}

int write_file(sqlite3_file* file, const void* buffer, int size, sqlite3_int64 offset) {
  const std::span bytes(static_cast<const std::byte*>(buffer), static_cast<std::size_t>(size));
  return write_all_at(file_of(file).fd, bytes, static_cast<std::uint64_t>(offset))
             ? SQLITE_OK
             : fail(file, SQLITE_IOERR_WRITE);
}

int truncate_file(sqlite3_file* file, sqlite3_int64 size) {
  return ftruncate(file_of(file).fd, size) == 0 ? SQLITE_OK : fail(file, SQLITE_IOERR_TRUNCATE);
}

int size_of_file(sqlite3_file* file, sqlite3_int64* size) {
  struct stat status{};
  if (fstat(file_of(file).fd, &status) != 0) return fail(file, SQLITE_IOERR_FSTAT);
  *size = status.st_size;
  return SQLITE_OK;
}

int control_file(sqlite3_file* file, int request, void* answer) {
  if (request != SQLITE_FCNTL_LAST_ERRNO) return SQLITE_NOTFOUND;
  *static_cast<int*>(answer) = file_of(file).error;
  return SQLITE_OK;
}

int do_nothing(sqlite3_file* /*file*/, int /*level*/) { return SQLITE_OK; }

// Nobody else writes a profile that is being read or written, so there are no locks.
constexpr sqlite3_io_methods kMethods = {
    .iVersion = 1,
    .xClose = [](sqlite3_file*) { return SQLITE_OK; },
    .xRead = read_file,
    .xWrite = write_file,
    .xTruncate = truncate_file,
    .xSync = do_nothing,
    .xFileSize = size_of_file,
    .xLock = do_nothing,
    .xUnlock = do_nothing,
    .xCheckReservedLock = [](sqlite3_file*, int* locked) { return *locked = 0; },
    .xFileControl = control_file,
    .xSectorSize = [](sqlite3_file*) { return 4096; },
    // An immutable file is read without a write-ahead log even if its header asks for one.
    .xDeviceCharacteristics =
        [](sqlite3_file* file) { return file_of(file).read_only ? SQLITE_IOCAP_IMMUTABLE : 0; },
};

int open_file(sqlite3_vfs* vfs, const char* name, sqlite3_file* file, int flags, int* granted) {
  if (name == nullptr) {  // a temporary file
    auto* system = static_cast<sqlite3_vfs*>(vfs->pAppData);
    return system->xOpen(system, name, file, flags, granted);
  }
  file->pMethods = nullptr;
  if ((flags & SQLITE_OPEN_MAIN_DB) == 0) return SQLITE_CANTOPEN;
  int fd = -1;
  std::from_chars(name, name + std::strlen(name), fd);
  file_of(file) = {{&kMethods}, fd, 0, (flags & SQLITE_OPEN_READONLY) != 0};
  if (granted != nullptr) *granted = flags;
  return SQLITE_OK;
}

sqlite3_vfs make_vfs() {
  sqlite3_vfs* system = sqlite3_vfs_find(nullptr);
  sqlite3_vfs vfs = *system;
  vfs.szOsFile = std::max(system->szOsFile, static_cast<int>(sizeof(File)));
  vfs.pNext = nullptr;
  vfs.zName = "gprof-lite-descriptor";
  vfs.pAppData = system;
  vfs.xOpen = open_file;
  vfs.xDelete = [](sqlite3_vfs*, const char*, int) { return SQLITE_OK; };
  vfs.xAccess = [](sqlite3_vfs*, const char*, int, int* exists) { return *exists = 0; };
  vfs.xFullPathname = [](sqlite3_vfs*, const char* name, int size, char* full) {
    sqlite3_snprintf(size, full, "%s", name);
    return SQLITE_OK;
  };
  return vfs;
}

}  // namespace

const char* descriptor_vfs() {
  static const char* const name = [] {
    static sqlite3_vfs vfs = make_vfs();
    sqlite3_vfs_register(&vfs, 0);
    return vfs.zName;
  }();
  return name;
}

}  // namespace gprof_lite::trace::profile
