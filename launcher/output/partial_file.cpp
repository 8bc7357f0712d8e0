#include "launcher/output/partial_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

namespace gprof_lite::launcher {

bool is_taken(const std::string& name) {
  struct stat status{};
  return lstat(name.c_str(), &status) == 0;
}

std::string name_with_pid(std::string name, std::uint32_t pid, int attempt, PidBefore place) {
  if (attempt == 0) return name;
  const std::size_t stem_end =
      place == PidBefore::all_extensions
          ? std::min(name.find('.', name.rfind('/') + 2), name.size())
          : name.size() - std::filesystem::path(name).extension().native().size();
  return name.insert(stem_end,
                     attempt > 1 ? fmt::format(".{}-{}", pid, attempt) : fmt::format(".{}", pid));
}

PartialFile::PartialFile(const std::string& name, std::uint32_t pid, PidBefore place) {
  for (int attempt = 0; !file_ && (attempt == 0 || errno == EEXIST); ++attempt) {
    path_ = name_with_pid(name + ".partial", pid, attempt, place);
    file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  }
  is_partial_ = static_cast<bool>(file_);
}

bool PartialFile::sync() const {
  const Descriptor reopened(file_ ? -1 : open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  const Descriptor& file = file_ ? file_ : reopened;
  return file && (fsync(file.get()) == 0 || errno == EINVAL);
}

bool PartialFile::rename_to(const std::string& name, bool replace) {
  // Unlike rename, link refuses a name that is taken, also on NFS. Some file systems have no links.
  if (!replace && link(path_.c_str(), name.c_str()) == 0) {
    remove();
  } else if (!replace && is_taken(name)) {
    errno = EEXIST;
    return false;
  } else if (std::rename(path_.c_str(), name.c_str()) != 0) {
    return false;
  }
  is_partial_ = false;
  path_ = name;
  return true;
}

void PartialFile::remove() {
  if (is_partial_.exchange(false)) unlink(path_.c_str());
}

}  // namespace gprof_lite::launcher
