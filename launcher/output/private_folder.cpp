#include "launcher/output/private_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "trace/identity.h"

namespace gprof_lite::launcher {
namespace {

constexpr std::string_view kRandomPart = "XXXXXX";

// On a shared file system, the lock on a folder is seen only by its own host.
std::string folder_prefix() {
  const auto host = static_cast<std::uint32_t>(std::hash<std::string>()(trace::host_name()));
  return fmt::format("gprof-lite-{:08x}-", host);
}

Descriptor open_folder(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// readdir is not async-signal-safe.
void remove_folder(int folder, const char* path) {
  alignas(dirent64) std::array<char, 4096> entries{};
  lseek(folder, 0, SEEK_SET);
  for (long size = 0;
       (size = syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0;) {
    for (const char* at = entries.data(); at < entries.data() + size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(at);
      unlinkat(folder, entry->d_name, 0);
      at += entry->d_reclen;
    }
  }
  rmdir(path);
}

}  // namespace

PrivateFolder::PrivateFolder(const std::string& parent) {
  for (;;) {
    std::string path = fmt::format("{}/{}{}", parent, folder_prefix(), kRandomPart);
    if (mkdtemp(path.data()) == nullptr) return;
    folder_ = open_folder(path);
    if (!folder_ && errno != ENOENT) return;
    // Until it is locked, another gprof-lite may take it for abandoned.
    flock(folder_.get(), LOCK_EX);
    if (access(path.c_str(), F_OK) != 0) continue;
    path_ = std::move(path);
    return;
  }
}

void PrivateFolder::remove() const {
  if (!path_.empty()) remove_folder(folder_.get(), path_.c_str());
}

void PrivateFolder::remove_abandoned(const std::string& parent) {
  const std::string prefix = folder_prefix();
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(parent.c_str()), closedir);
  while (const dirent* entry = entries ? readdir(entries.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (!name.starts_with(prefix) || name.size() != prefix.size() + kRandomPart.size()) continue;
    const std::string path = fmt::format("{}/{}", parent, name);
    const Descriptor folder = open_folder(path);
    if (struct stat status{}; fstat(folder.get(), &status) == 0 && status.st_uid == geteuid() &&
                              flock(folder.get(), LOCK_EX | LOCK_NB) == 0) {
      remove_folder(folder.get(), path.c_str());
    }
  }
}

}  // namespace gprof_lite::launcher
