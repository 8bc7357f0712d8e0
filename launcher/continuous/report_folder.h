#pragma once

#include <cstdint>
#include <string>

#include "launcher/cli/continuous_options.h"
#include "trace/events.h"

namespace gprof_lite::launcher {

// The folder of --rolling. Its caps cover every file in it that is named as ours are, so they hold
// across restarts, and for launchers that share it. For any thread.
class ReportFolder {
 public:
  enum class Kind : std::uint8_t { sampled, trace };

  // Makes the folder. Throws Failure if it cannot be written.
  explicit ReportFolder(const ContinuousOptions& options);

  // Names sort by time: FOLDER/20260131T235959.123Z-HOST-PID-sampled.nvvp
  [[nodiscard]] std::string name_for(trace::Nanoseconds time, std::uint32_t pid, Kind kind) const;
  // Removes the oldest files until the rest are within the caps, but not this one.
  void prune(const std::string& latest) const;
  // A report of this size is finished early, so that the folder has room for several.
  [[nodiscard]] std::uint64_t max_report_bytes() const { return max_bytes_ / 8; }

 private:
  std::string path_;
  std::uint32_t max_files_;
  std::uint64_t max_bytes_;
};

}  // namespace gprof_lite::launcher
