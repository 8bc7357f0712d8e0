#include "launcher/output/profile_files.h"

#include <fcntl.h>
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

PartialProfile::PartialProfile(const std::optional<std::string>& name, std::uint32_t pid)
    : file_(name, pid, PidBefore::last_extension) {
  if (file_.fd() < 0) throw system_error();
  file_.close();
  writer_ = trace::start_profile(path());
}

void PartialProfile::start_writeback(std::size_t event_bytes) {
  constexpr std::size_t kStep = std::size_t{4} << 20;
  event_bytes_ += event_bytes;
  if (event_bytes_ < kStep || is_running(writeback_)) return;
  event_bytes_ = 0;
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
  if (!file_.sync()) throw system_error();
  if (file_.rename_to(name, replace)) return true;
  if (!replace && errno == EEXIST) return false;
  throw system_error();
}

ProfileFiles::ProfileFiles(const std::optional<std::string>& pattern, bool overwrite)
    : overwrite_(overwrite) {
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

std::unique_ptr<PartialProfile> ProfileFiles::start(std::uint32_t pid) const {
  return std::make_unique<PartialProfile>(pattern_ ? std::optional(wanted_name(pid)) : std::nullopt,
                                          pid);
}

void ProfileFiles::save(PartialProfile& profile, std::uint32_t pid) {
  for (int attempt = 0;; ++attempt) {
    const std::string name =
        name_with_pid(wanted_name(pid), pid, attempt, PidBefore::last_extension);
    // -f is for the name that the user gave, and not for those with the pid added.
    if (!saved_.contains(name) && profile.rename_to(name, overwrite_ && attempt == 0)) break;
  }
  saved_.insert(profile.path());
}

}  // namespace gprof_lite::launcher
