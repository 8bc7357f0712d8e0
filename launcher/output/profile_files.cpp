#include "launcher/output/profile_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/descriptor.h"
#include "base/io.h"
#include "launcher/failure.h"
#include "launcher/output/background.h"

namespace gprof_lite::launcher {
namespace {

trace::ProfileError system_error() { return trace::ProfileError{error_text(errno) + '.'}; }

// Renaming over a device or a folder would destroy it, whatever -f says.
bool is_special(const std::string& name) {
  std::error_code unknown;
  return std::filesystem::exists(name, unknown) && !std::filesystem::is_regular_file(name, unknown);
}

}  // namespace

PartialProfile::PartialProfile(const std::string& name, std::uint32_t pid, bool is_kept,
                               bool with_stacks)
    : file_(name, pid, PidBefore::last_extension), is_kept_(is_kept) {
  if (file_.fd() < 0) throw system_error();
  file_.close();
  writer_ = trace::start_profile(path(), with_stacks);
}

void PartialProfile::keep_safe(std::size_t event_bytes) {
  constexpr std::chrono::milliseconds kCheckpointPeriod{250};
  constexpr std::size_t kWritebackStep = std::size_t{4} << 20;
  if (!is_kept_) return;
  has_news_ = has_news_ || event_bytes > 0;
  if (has_news_ && std::chrono::steady_clock::now() >= next_checkpoint_) {
    writer_->checkpoint();
    has_news_ = false;
    next_checkpoint_ = std::chrono::steady_clock::now() + kCheckpointPeriod;
  }
  bytes_since_writeback_ += event_bytes;
  if (bytes_since_writeback_ >= kWritebackStep && !is_running(writeback_)) start_writeback();
}

void PartialProfile::finish() {
  writer_->finish();
  writer_.reset();
  if (is_kept_ && !file_.sync()) throw system_error();
}

void PartialProfile::start_writeback() {
  bytes_since_writeback_ = 0;
  // Even this call blocks on a busy disk. Errors can be ignored: the final fsync reports them.
  writeback_ = in_background([path = path()] {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    // The start of the file is rewritten often, so it is skipped.
    constexpr off_t kSkippedBytes = off_t{1} << 20;
    if (file) sync_file_range(file.get(), kSkippedBytes, 0, SYNC_FILE_RANGE_WRITE);
  });
}

bool PartialProfile::rename_to(const std::string& name, bool replace) {
  if (is_special(name)) return false;
  if (file_.rename_to(name, replace)) return true;
  if (!replace && errno == EEXIST) return false;
  throw system_error();
}

FinishedProfile::Identity FinishedProfile::identity() const {
  const Descriptor file(open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (fstat(file.get(), &status) != 0) return std::nullopt;
  const auto size = static_cast<std::size_t>(status.st_size);
  std::string end(std::min(size, std::size_t{512} << 10), '\0');
  read_all_at(file.get(), std::as_writable_bytes(std::span(end)), size - end.size());
  return std::tuple(status.st_ino, status.st_size, std::hash<std::string>{}(end));
}

void FinishedProfile::amend(const trace::RunEnd& run, bool is_bystander) {
  if (!is_in_place()) return;
  Descriptor file(open(path_.c_str(), O_RDWR | O_CLOEXEC));
  if (!file) throw system_error();
  trace::amend_profile(std::move(file), run, is_bystander);
  identity_ = identity();
}

void FinishedProfile::remove() const {
  if (is_in_place()) unlink(path_.c_str());
}

void FinishedProfile::replace(const FinishedProfile& other) {
  if (is_in_place() && other.is_in_place() && rename(path_.c_str(), other.path_.c_str()) == 0) {
    path_ = other.path_;
  } else {
    other.remove();
  }
}

ProfileFiles::ProfileFiles(const std::optional<std::string>& pattern, bool overwrite,
                           bool any_wanted)
    : overwrite_(overwrite) {
  if (!pattern && any_wanted && temporary_.emplace(temporary_folder()).path().empty())
    temporary_error_ = errno;
  if (!pattern) return;
  const bool has_pid = pattern_.emplace(*pattern, "-o").has_pid();
  // With %p the names are not known before the processes start, so our own pid is used as a test.
  const auto pid = static_cast<std::uint32_t>(getpid());
  const std::string name = wanted_name(pid);
  try {
    if (is_special(name)) throw trace::ProfileError("it is not a regular file.");
    if (!has_pid && !overwrite && is_taken(name)) {
      throw trace::ProfileError("it exists. Add -f to replace it.");
    }
    if (PartialFile(name, pid, PidBefore::last_extension).fd() < 0) throw system_error();
  } catch (const trace::ProfileError& error) {
    throw Failure(Status::internal_error,
                  fmt::format("cannot write {}: {}", has_pid ? *pattern : name, error.what()));
  }
}

std::string ProfileFiles::wanted_name(std::uint32_t pid) const {
  return pattern_ ? pattern_->for_pid(pid) : temporary_folder();
}

std::string ProfileFiles::name_for(std::uint32_t pid) const {
  return temporary_ ? fmt::format("{}/{}", temporary_->path(), pid) : wanted_name(pid);
}

std::unique_ptr<PartialProfile> ProfileFiles::start(std::uint32_t pid, bool with_stacks) const {
  if (temporary_error_ != 0) throw trace::ProfileError(error_text(temporary_error_) + '.');
  return std::make_unique<PartialProfile>(name_for(pid), pid, saves(), with_stacks);
}

FinishedProfile ProfileFiles::save(PartialProfile& profile, std::uint32_t pid, bool has_claim) {
  // -f is for the name that the user gave, and not for those with the pid added.
  if (has_claim && profile.rename_to(name_for(pid), overwrite_))
    return FinishedProfile(profile.path());
  for (int attempt = 1;; ++attempt) {
    const std::string name = name_with_pid(name_for(pid), pid, attempt, PidBefore::last_extension);
    if (taken_.insert(name).second && profile.rename_to(name, false)) return FinishedProfile(name);
  }
}

}  // namespace gprof_lite::launcher
