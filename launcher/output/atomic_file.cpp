#include "launcher/output/atomic_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "launcher/failure.h"
#include "launcher/output/cleanup_on_signal.h"
#include "reporters/gzip.h"

namespace gprof_lite::launcher {
namespace {

PartialFile create_partial(const std::string& path) {
  return {path, static_cast<std::uint32_t>(getpid()), PidBefore::all_extensions};
}

}  // namespace

AtomicFile::AtomicFile(std::string name, std::string_view signature, bool overwrite)
    : name_(std::move(name)), path_(name_) {
  namespace fs = std::filesystem;
  const auto refuse = [this](std::string_view why) {
    return Failure(Status::internal_error, fmt::format("cannot write {}: {}", name_, why));
  };
  std::error_code error;
  if (fs::exists(fs::symlink_status(name_, error))) {
    if (!fs::is_regular_file(name_, error)) throw refuse("it is not a regular file.");
    path_ = fs::canonical(name_, error);
    old_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
    if (!old_) throw system_failure("write " + name_);
    if (!overwrite && !fs::is_empty(path_, error) &&
        reporters::read_start(path_, signature.size()) != signature) {
      throw refuse("it exists, and is not an earlier file of this kind. Add -f to replace it.");
    }
  }
  if (create_partial(path_).fd() < 0) throw system_failure("write " + name_);
}

std::string AtomicFile::write(std::uint32_t pid, const std::function<void(const Write&)>& produce) {
  PartialFile partial = create_partial(path_);
  if (partial.fd() < 0) throw system_failure("write " + name_);
  const CleanupOnSignal cleanup([&partial] { partial.remove(); });
  produce([&](std::string_view bytes) {
    if (!write_all(partial.fd(), bytes)) throw system_failure("write " + name_);
  });
  if (!partial.sync()) throw system_failure("write " + name_);
  if (replace_old(partial)) return name_;
  for (int attempt = 0;; ++attempt) {
    std::string name = name_with_pid(name_, pid, attempt, PidBefore::all_extensions);
    if (partial.rename_to(name, false)) return name;
    if (errno != EEXIST) throw system_failure("write " + name);
  }
}

bool AtomicFile::replace_old(PartialFile& partial) {
  const Descriptor old = std::move(old_);
  if (!old) return false;
  // Excludes another launcher that is replacing the same file. Some file systems have no locks.
  flock(old.get(), LOCK_EX);
  struct stat then{};
  struct stat now{};
  if (fstat(old.get(), &then) != 0 || lstat(path_.c_str(), &now) != 0 ||
      now.st_dev != then.st_dev || now.st_ino != then.st_ino) {
    return false;
  }
  fchmod(partial.fd(), then.st_mode & 0777);
  if (!partial.rename_to(path_, true)) throw system_failure("write " + name_);
  return true;
}

}  // namespace gprof_lite::launcher
