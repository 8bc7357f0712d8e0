#include "trace/profile/scratch.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>
#include <system_error>
#include <utility>

#include "base/io.h"
#include "trace/profile/error.h"

namespace gprof_lite::trace::profile {
namespace {

[[noreturn]] void fail(int error) {
  throw ProfileError("sorting it needs a temporary file in " + temporary_folder() + " (" +
                     error_text(error) + "). Set TMPDIR to a folder with room.");
}

}  // namespace

std::uint64_t Scratch::append(std::span<const std::byte> bytes) {
  if (memory_.size() + bytes.size() <= kBytesInMemory) {
    memory_.reserve(kBytesInMemory);  // pages that are never touched cost nothing
    memory_.insert(memory_.end(), bytes.begin(), bytes.end());
    return memory_.size() - bytes.size();
  }
  if (!file_) file_ = make_unnamed_file();
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (!file_ || !write_all(file_.get(), text)) fail(errno);
  return kBytesInMemory + std::exchange(file_bytes_, file_bytes_ + bytes.size());
}

void Scratch::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  if (offset < kBytesInMemory) {
    std::memcpy(bytes.data(), memory_.data() + offset, bytes.size());
  } else if (!read_all_at(file_.get(), bytes, offset - kBytesInMemory)) {
    fail(errno);
  }
}

}  // namespace gprof_lite::trace::profile
