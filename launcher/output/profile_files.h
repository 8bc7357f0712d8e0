// The profiles of -o, and the temporary ones that live traces are read from.
#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "launcher/cli/name_pattern.h"
#include "launcher/output/partial_file.h"
#include "trace/profile/writer.h"

namespace gprof_lite::launcher {

// A profile that is being written. Its file is removed with it, unless it was renamed.
class PartialProfile {
 public:
  // Without a name it is temporary. Throws trace::ProfileError.
  PartialProfile(const std::optional<std::string>& name, std::uint32_t pid);

  [[nodiscard]] const std::string& path() const { return file_.path(); }
  trace::ProfileWriter& writer() { return *writer_; }

  // For a profile that will be saved, after each `event_bytes` of events. Starts writeback every
  // few megabytes, so that the final fsync has little to wait for.
  void start_writeback(std::size_t event_bytes);

  // Once the writer has finished. False if the name is taken and may not be replaced.
  // Throws trace::ProfileError.
  bool rename_to(const std::string& name, bool replace);

 private:
  PartialFile file_;
  std::unique_ptr<trace::ProfileWriter> writer_;
  std::size_t event_bytes_ = 0;
  std::future<void> writeback_;
};

// Chooses the names of a run's profiles.
class ProfileFiles {
 public:
  // Without a pattern the profiles are temporary. Throws Failure if it is already clear that a
  // profile cannot be saved.
  ProfileFiles(const std::optional<std::string>& pattern, bool overwrite);

  [[nodiscard]] bool saves() const { return pattern_.has_value(); }
  // The name that was asked for, or for temporary profiles their folder.
  [[nodiscard]] std::string wanted_name(std::uint32_t pid) const;

  // Both throw trace::ProfileError.
  [[nodiscard]] std::unique_ptr<PartialProfile> start(std::uint32_t pid) const;
  // Under the wanted name or, if another process or file has that, with the pid in it.
  void save(PartialProfile& profile, std::uint32_t pid);

 private:
  std::optional<NamePattern> pattern_;
  bool overwrite_;
  std::set<std::string> saved_;
};

}  // namespace gprof_lite::launcher
