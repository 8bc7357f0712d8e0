#include "injector/collectors/activity/kernel_names.h"

namespace gprof_lite::injector {
namespace {

// Launches that fail or are captured into a graph never get a record.
constexpr std::size_t kMaxLaunches = std::size_t{1} << 18;

}  // namespace

void KernelNames::on_launch(const CUpti_CallbackData& data, ThreadLog& log) const noexcept {
  if (!saw_unload_.load(std::memory_order_relaxed) || data.symbolName == nullptr) return;
  const std::string_view name = data.symbolName;
  if (!name.empty() && name.size() <= ThreadLog::kMaxTextBytes) {
    log.append(ThreadLog::Kind::launch_name, data.correlationId, name);
  }
}

void KernelNames::add(const ThreadLog::Record& launch, EventQueue& events) {
  if (oldest_first_.size() == kMaxLaunches) {
    launched_.erase(oldest_first_.front());
    oldest_first_.pop_front();
  }
  oldest_first_.push_back(launch.as<trace::CorrelationId>());
  launched_[oldest_first_.back()] = events.intern(launch.text);
}

trace::NameId KernelNames::name_of(const CUpti_ActivityKernel9& record, EventQueue& events) {
  if (!launched_.empty()) {
    if (const auto launch = launched_.extract(trace::CorrelationId{record.correlationId})) {
      return launch.mapped();
    }
  }
  return events.intern_pointer(record.name);
}

}  // namespace gprof_lite::injector
