// The files behind -o and behind live traces. A profile appears whole or not at all: it is written
// under another name and renamed when it is complete.
#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "launcher/cli/name_pattern.h"
#include "trace/profile/writer.h"

namespace gprof_lite::launcher {

// A profile that is being written. Its file is removed with it, unless it was moved.
class PartialProfile {
 public:
  // Takes over an empty file. Throws trace::ProfileError.
  explicit PartialProfile(std::string path);
  PartialProfile(const PartialProfile&) = delete;
  PartialProfile& operator=(const PartialProfile&) = delete;
  ~PartialProfile();

  [[nodiscard]] const std::string& path() const { return path_; }
  trace::ProfileWriter& writer() { return *writer_; }

  // For one that will be saved, after so many more bytes of events. Now and then this has the disk
  // start on what is written, so that little is left to wait for at the end.
  void write_ahead(std::size_t event_bytes);

  // Once the writer has finished. False if the name is taken and may not be replaced.
  // Throws trace::ProfileError.
  bool move_to(const std::string& name, bool replace);

 private:
  std::string path_;
  bool moved_ = false;
  std::unique_ptr<trace::ProfileWriter> writer_;
  std::size_t event_bytes_ = 0;
  std::future<void> written_ahead_;
};

// Chooses the names of a run's profiles.
class ProfileFiles {
 public:
  // Without a pattern the profiles are temporary. Throws Failure if it is plain that a profile
  // could not be saved.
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
