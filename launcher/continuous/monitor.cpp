#include "launcher/continuous/monitor.h"

#include <unistd.h>

#include <utility>

#include "launcher/cli/name_pattern.h"
#include "launcher/failure.h"
#include "launcher/output/background.h"
#include "reporters/prometheus/metrics.h"

namespace gprof_lite::launcher {
namespace {

constexpr std::string_view kMetricsFailed = "metrics_not_exported";

}  // namespace

Monitor::Monitor(const Options& options) : options_(options.continuous) {
  if (options_.metrics_address)
    server_.emplace(*options_.metrics_address, [this] { return metrics_text(); });
  if (options_.rolling_folder) folder_.emplace(options_);
  if (!options_.metrics_file) return;
  const NamePattern name(*options_.metrics_file, "--prometheus");
  file_.emplace(name.for_pid(static_cast<std::uint32_t>(getpid())), options.overwrite)
      .write(metrics_text());
}

void Monitor::start() {
  if (file_) file_thread_ = try_in_background([this] { keep_file(); });
  if ((server_ && !server_->start()) || (file_ && !file_thread_.valid()))
    say({kMetricsFailed, "No metrics are exported: a thread could not be started."});
}

void Monitor::finish() {
  server_.reset();
  if (!file_thread_.valid()) return;
  finished_.set_value();
  std::exchange(file_thread_, {}).wait();
}

void Monitor::keep_file() {
  constexpr std::chrono::seconds kPeriod{1};
  const std::future<void> finished = finished_.get_future();
  for (bool is_last = false; file_ && !is_last;) {
    is_last = finished.wait_for(kPeriod) == std::future_status::ready;
    try {
      file_->write(metrics_text());
    } catch (const Failure& failure) {
      say({kMetricsFailed,
           fmt::format("The metrics are stale until a write succeeds: {}", failure.what())});
    }
  }
}

std::string Monitor::metrics_text() {
  const std::scoped_lock lock(mutex_);
  return reporters::prometheus::metrics_text(counters_);
}

void Monitor::update_counters(const std::function<void(analysis::bursts::Counters&)>& change) {
  if (!options_.metrics_file && !options_.metrics_address) return;
  const std::scoped_lock lock(mutex_);
  change(counters_);
}

void Monitor::say(Message message) {
  const std::scoped_lock lock(mutex_);
  if (message.code.empty() || warned_.insert(message.code).second)
    messages_.push_back(std::move(message));
}

std::vector<Monitor::Message> Monitor::take_messages() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(messages_, {});
}

}  // namespace gprof_lite::launcher
