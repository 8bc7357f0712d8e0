#include "launcher/output/atomic_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "base/io.h"
#include "launcher/failure.h"
#include "launcher/output/free_name.h"
#include "launcher/output/output.h"
#include "reporters/gzip.h"

namespace gprof_lite::launcher {
namespace {

// "run.json.gz", then "run.4242.json.gz", "run.4242-2.json.gz" and so on.
std::string name_with_pid(std::string name, std::uint32_t pid, int attempt) {
  if (attempt == 0) return name;
  const std::size_t stem_end = name.find('.', name.rfind('/') + 2);
  return name.insert(std::min(stem_end, name.size()),
                     attempt > 1 ? fmt::format(".{}-{}", pid, attempt) : fmt::format(".{}", pid));
}

// NAME.partial, which goes with this or with a signal that ends us. There is one at a time.
class DraftFile {
 public:
  DraftFile(const std::string& path, const std::string& name) {
    for (int attempt = 0; !file_; ++attempt) {
      path_ = name_with_pid(path + ".partial", static_cast<std::uint32_t>(getpid()), attempt);
      const int fd = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      if (fd < 0 && errno != EEXIST) throw system_failure("write " + name);
      file_ = Descriptor(fd);
    }
    current = path_.c_str();
    swap_handlers(SIG_DFL, on_signal);
  }
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile() {
    swap_handlers(on_signal, SIG_DFL);
    if (current.exchange(nullptr) != nullptr) unlink(path_.c_str());
  }

  [[nodiscard]] int fd() const { return file_.get(); }
  [[nodiscard]] const std::string& path() const { return path_; }
  // Its name may be another launcher's from now on.
  static void note_move() { current = nullptr; }

 private:
  static void on_signal(int signal) {
    if (const char* path = current) unlink(path);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }

  static void swap_handlers(void (*from)(int), void (*to)(int)) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == from) {
        std::signal(signal, to);
      }
    }
  }

  static inline std::atomic<const char*> current = nullptr;
  std::string path_;
  Descriptor file_;
};

}  // namespace

AtomicFile::AtomicFile(std::string name, std::string_view opening, bool overwrite)
    : name_(std::move(name)), path_(name_) {
  namespace fs = std::filesystem;
  const auto refuse = [this](std::string_view why) {
    return Failure(Status::internal_error, fmt::format("cannot write {}: {}", name_, why));
  };
  std::error_code error;
  if (fs::exists(fs::symlink_status(name_, error))) {
    if (!fs::is_regular_file(name_, error)) throw refuse("it is not an ordinary file.");
    path_ = fs::canonical(name_, error);
    old_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
    if (!old_) throw system_failure("write " + name_);
    if (!overwrite && !fs::is_empty(path_, error) &&
        reporters::read_start(path_, opening.size()) != opening) {
      throw refuse("it exists, and is not an earlier file of this kind. Add -f to replace it.");
    }
  }
  const DraftFile trial(path_, name_);
}

std::string AtomicFile::write(std::uint32_t pid, const std::function<void(const Write&)>& produce) {
  const DraftFile draft(path_, name_);
  produce([&](std::string_view bytes) {
    if (!write_all(draft.fd(), bytes)) throw system_failure("write " + name_);
  });
  // Or a power cut could leave the name on a file without its contents.
  if (fsync(draft.fd()) != 0 && errno != EINVAL) throw system_failure("write " + name_);
  if (replace_old(draft.path())) {
    DraftFile::note_move();
    return name_;
  }
  for (int attempt = 0;; ++attempt) {
    std::string name = name_with_pid(name_, pid, attempt);
    if (move_to_free_name(draft.path(), name)) {
      DraftFile::note_move();
      return name;
    }
    if (errno != EEXIST) throw system_failure("write " + name);
  }
}

bool AtomicFile::replace_old(const std::string& partial) {
  const Descriptor old = std::move(old_);
  if (!old) return false;
  // Against another launcher that is doing the same. Some file systems have no locks.
  flock(old.get(), LOCK_EX);
  struct stat then{};
  struct stat now{};
  if (fstat(old.get(), &then) != 0 || lstat(path_.c_str(), &now) != 0 ||
      now.st_dev != then.st_dev || now.st_ino != then.st_ino) {
    return false;
  }
  chmod(partial.c_str(), then.st_mode & 0777);
  if (std::rename(partial.c_str(), path_.c_str()) != 0) throw system_failure("write " + name_);
  return true;
}

}  // namespace gprof_lite::launcher
