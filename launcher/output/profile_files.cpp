#include "launcher/output/profile_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "base/descriptor.h"
#include "base/io.h"
#include "launcher/failure.h"
#include "launcher/output/background.h"
#include "launcher/output/free_name.h"

namespace gprof_lite::launcher {
namespace {

namespace fs = std::filesystem;

trace::ProfileError system_error() { return trace::ProfileError{error_text(errno) + '.'}; }

// "run.nvvp", then "run.4242.nvvp", "run.4242-2.nvvp" and so on.
std::string nth_name(const std::string& name, std::uint32_t pid, int attempt) {
  if (attempt == 0) return name;
  fs::path path(name);
  const std::string suffix = attempt > 1 ? fmt::format("-{}", attempt) : "";
  return path.replace_extension(fmt::format(".{}{}{}", pid, suffix, path.extension().string()));
}

std::string create_partial(const std::string& name, std::uint32_t pid) {
  for (int attempt = 0;; ++attempt) {
    std::string path = nth_name(name + ".partial", pid, attempt);
    if (Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) {
      return path;
    }
    if (errno != EEXIST) throw system_error();
  }
}

// Renaming over a device or a folder would destroy it, whatever -f says.
bool is_special(const std::string& name) {
  std::error_code unknown;
  return fs::exists(name, unknown) && !fs::is_regular_file(name, unknown);
}

}  // namespace

PartialProfile::PartialProfile(std::string path) : path_(std::move(path)) {
  try {
    writer_ = trace::start_profile(path_);
  } catch (...) {
    unlink(path_.c_str());
    throw;
  }
}

PartialProfile::~PartialProfile() {
  if (!moved_) unlink(path_.c_str());
}

void PartialProfile::write_ahead(std::size_t event_bytes) {
  constexpr std::size_t kStep = std::size_t{4} << 20;
  event_bytes_ += event_bytes;
  if (event_bytes_ < kStep || is_running(written_ahead_)) return;
  event_bytes_ = 0;
  // A busy disk makes even this call wait. If it fails, so does the last sync.
  written_ahead_ = in_background([path = path_] {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    // The start of the file is written over and over.
    constexpr off_t kSettledFrom = off_t{1} << 20;
    if (file) sync_file_range(file.get(), kSettledFrom, 0, SYNC_FILE_RANGE_WRITE);
  });
}

bool PartialProfile::move_to(const std::string& name, bool replace) {
  if (is_special(name)) return false;
  // Or a power cut could leave the name on a file without its contents.
  if (const Descriptor file(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
      !file || (fsync(file.get()) != 0 && errno != EINVAL)) {
    throw system_error();
  }
  const bool moved =
      replace ? std::rename(path_.c_str(), name.c_str()) == 0 : move_to_free_name(path_, name);
  if (!moved && !replace && errno == EEXIST) return false;
  if (!moved) throw system_error();
  path_ = name;
  moved_ = true;
  return true;
}

ProfileFiles::ProfileFiles(const std::optional<std::string>& pattern, bool overwrite)
    : overwrite_(overwrite) {
  if (!pattern) return;
  const bool has_pid = pattern_.emplace(*pattern, "-o").has_pid();
  // With %p the names are not known before the processes are, so a name like them is tried.
  const auto pid = static_cast<std::uint32_t>(getpid());
  const std::string name = wanted_name(pid);
  try {
    if (is_special(name)) throw trace::ProfileError("it is not an ordinary file.");
    if (!has_pid && !overwrite && is_taken(name)) {
      throw trace::ProfileError("it exists. Add -f to replace it.");
    }
    unlink(create_partial(name, pid).c_str());
  } catch (const trace::ProfileError& error) {
    throw Failure(Status::internal_error,
                  fmt::format("cannot write {}: {}", has_pid ? *pattern : name, error.what()));
  }
}

std::string ProfileFiles::wanted_name(std::uint32_t pid) const {
  return pattern_ ? pattern_->for_pid(pid) : temporary_folder();
}

std::unique_ptr<PartialProfile> ProfileFiles::start(std::uint32_t pid) const {
  if (pattern_) return std::make_unique<PartialProfile>(create_partial(wanted_name(pid), pid));
  std::string path = temporary_folder() + "/gprof-lite-trace-XXXXXX";
  if (!Descriptor(mkostemp(path.data(), O_CLOEXEC))) throw system_error();
  return std::make_unique<PartialProfile>(path);
}

void ProfileFiles::save(PartialProfile& profile, std::uint32_t pid) {
  for (int attempt = 0;; ++attempt) {
    const std::string name = nth_name(wanted_name(pid), pid, attempt);
    // -f is for the name that the user gave, and not for those that we make up.
    if (!saved_.contains(name) && profile.move_to(name, overwrite_ && attempt == 0)) break;
  }
  saved_.insert(profile.path());
}

}  // namespace gprof_lite::launcher
