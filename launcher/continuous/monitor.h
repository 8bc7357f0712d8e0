#pragma once

#include <future>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "analysis/bursts/counters.h"
#include "analysis/report.h"
#include "launcher/cli/options.h"
#include "launcher/continuous/metrics_file.h"
#include "launcher/continuous/metrics_server.h"
#include "launcher/continuous/report_folder.h"

namespace gprof_lite::launcher {

// What --continuous puts out while the program runs, for all its processes: the metrics, and the
// folder of rolling reports.
class Monitor {
 public:
  // A line for the user. Without a warning's code it is only news.
  struct Message {
    std::string_view code;
    std::string text;
  };

  // Throws Failure if the port, the file or the folder cannot be had.
  explicit Monitor(const Options& options);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor() { finish(); }

  // After the program has been forked.
  void start();
  // Writes the file for the last time, and closes the port.
  void finish();

  // The rest is for any thread.
  [[nodiscard]] const ContinuousOptions& options() const { return options_; }
  [[nodiscard]] const ReportFolder* folder() const { return folder_ ? &*folder_ : nullptr; }
  void update_counters(const std::function<void(analysis::bursts::Counters&)>& change);
  // Only the first warning with each code is kept.
  void say(Message message);
  std::vector<Message> take_messages();

 private:
  [[nodiscard]] std::string metrics_text();
  void keep_file();

  const ContinuousOptions& options_;
  std::mutex mutex_;  // for the next three; never held during input or output
  analysis::bursts::Counters counters_;
  std::vector<Message> messages_;
  std::set<std::string_view> warned_;
  std::optional<ReportFolder> folder_;
  std::optional<MetricsServer> server_;
  std::optional<MetricsFile> file_;
  std::promise<void> finished_;
  std::future<void> file_thread_;
};

}  // namespace gprof_lite::launcher
