// The profiles of -o, and the temporary ones that live traces are read from.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "launcher/cli/name_pattern.h"
#include "launcher/output/partial_file.h"
#include "launcher/output/private_folder.h"
#include "trace/profile/writer.h"

namespace gprof_lite::launcher {

// A profile that is being written. Its file is removed with it, unless it was renamed. Every
// failure is a trace::ProfileError.
class PartialProfile {
 public:
  // Only one that `is_kept` after the run needs to survive a kill or a power cut.
  PartialProfile(const std::string& name, std::uint32_t pid, bool is_kept, bool with_stacks);

  [[nodiscard]] const std::string& path() const { return file_.path(); }
  trace::ProfileWriter& writer() { return *writer_; }

  // After each `event_bytes` of events, and often while none come. Writes a checkpoint if one is
  // due, and starts writeback every few megabytes, so that finish() has little to wait for.
  void keep_safe(std::size_t event_bytes);
  // Completes the file, closes it, and waits for the disk.
  void finish();

  // After finish(). False if the name is taken and may not be replaced.
  bool rename_to(const std::string& name, bool replace);

 private:
  void start_writeback();

  PartialFile file_;
  bool is_kept_;
  std::unique_ptr<trace::ProfileWriter> writer_;
  std::chrono::steady_clock::time_point next_checkpoint_;
  bool has_news_ = false;  // since the last checkpoint
  std::size_t bytes_since_writeback_ = 0;
  std::future<void> writeback_;
};

// A profile under its final name. It holds no descriptor, so the job may move or replace it.
class FinishedProfile {
 public:
  explicit FinishedProfile(std::string path) : path_(std::move(path)), identity_(identity()) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_in_place() const { return identity() == identity_; }
  // See trace::amend_profile. Does nothing unless it is in place. Throws trace::ProfileError.
  void amend(const trace::RunEnd& run, bool is_bystander);
  // Each does nothing unless this and the other are in place.
  void remove() const;
  void replace(const FinishedProfile& other);

 private:
  // Its inode, its size and a hash of its end. Its times would also change with `touch`.
  using Identity = std::optional<std::tuple<ino_t, off_t, std::size_t>>;
  [[nodiscard]] Identity identity() const;

  std::string path_;
  Identity identity_;
};

// Chooses the names of a run's profiles.
class ProfileFiles {
 public:
  // Without a pattern the profiles are temporary, if `any_wanted`. Throws Failure if it is already
  // clear that a profile cannot be saved.
  ProfileFiles(const std::optional<std::string>& pattern, bool overwrite, bool any_wanted);

  [[nodiscard]] bool saves() const { return pattern_.has_value(); }
  // The name that was asked for, or for temporary profiles the folder that holds theirs.
  [[nodiscard]] std::string wanted_name(std::uint32_t pid) const;

  // For any thread. Throws trace::ProfileError.
  [[nodiscard]] std::unique_ptr<PartialProfile> start(std::uint32_t pid, bool with_stacks) const;
  // True for the first process that asks for its wanted name.
  bool claim_name(std::uint32_t pid) { return taken_.insert(name_for(pid)).second; }
  // Under the wanted name or, if another process or file has that, with the pid in it. Throws
  // trace::ProfileError.
  FinishedProfile save(PartialProfile& profile, std::uint32_t pid, bool has_claim);

  // Async-signal-safe.
  void remove_temporary() const {
    if (temporary_) temporary_->remove();
  }

 private:
  [[nodiscard]] std::string name_for(std::uint32_t pid) const;

  std::optional<NamePattern> pattern_;
  bool overwrite_;
  std::optional<PrivateFolder> temporary_;
  int temporary_error_ = 0;
  std::set<std::string> taken_;
};

}  // namespace gprof_lite::launcher
