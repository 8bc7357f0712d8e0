#include "trace/profile/scratch.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>
#include <system_error>

#include "trace/profile/error.h"

namespace gprof_lite::trace::profile {
namespace {

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

[[noreturn]] void fail(int error) {
  throw ProfileError("sorting it needs a temporary file in " + temporary_folder() + " (" +
                     std::generic_category().message(error) +
                     "). Set TMPDIR to a folder with room.");
}

Descriptor make_unnamed_file() {
  std::string name = temporary_folder() + "/gprof-lite-XXXXXX";
  Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (!file) fail(errno);
  unlink(name.c_str());
  return file;
}

// Repeats pread or pwrite until all is moved.
template <class Byte>
void move_all(auto move, const Descriptor& file, std::span<Byte> bytes, std::uint64_t offset) {
  while (!bytes.empty()) {
    const ssize_t moved = move(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) fail(moved < 0 ? errno : EIO);
    bytes = bytes.subspan(static_cast<std::size_t>(moved));
    offset += static_cast<std::uint64_t>(moved);
  }
}

}  // namespace

std::uint64_t Scratch::append(std::span<const std::byte> bytes) {
  if (memory_.size() + bytes.size() <= kBytesInMemory) {
    memory_.reserve(kBytesInMemory);  // pages that are never touched cost nothing
    memory_.insert(memory_.end(), bytes.begin(), bytes.end());
    return memory_.size() - bytes.size();
  }
  if (!file_) file_ = make_unnamed_file();
  move_all(pwrite, file_, bytes, file_bytes_);
  return kBytesInMemory + std::exchange(file_bytes_, file_bytes_ + bytes.size());
}

void Scratch::read(std::uint64_t place, std::span<std::byte> bytes) const {
  if (place < kBytesInMemory) {
    std::memcpy(bytes.data(), memory_.data() + place, bytes.size());
  } else {
    move_all(pread, file_, bytes, place - kBytesInMemory);
  }
}

}  // namespace gprof_lite::trace::profile
