#include "injector/collectors/activity/local_memory.h"

namespace gprof_lite::injector {

void LocalMemory::on_launched(const CUpti_CallbackData& data, ThreadLog& log) noexcept {
  if (data.symbolName == nullptr || data.functionName == nullptr) return;
  CUfunction function = launched_function(data);
  auto& slot = queried_[reinterpret_cast<std::uintptr_t>(function) % queried_.size()];
  if (slot.load(std::memory_order_relaxed) == function) return;
  slot.store(function, std::memory_order_relaxed);
  if (const int bytes = attributes_.get(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES); bytes > 0) {
    log.append(ThreadLog::Kind::local_memory, static_cast<std::uint32_t>(bytes), data.symbolName);
  }
}

void LocalMemory::on_unload() noexcept {
  for (auto& slot : queried_) slot.store(nullptr, std::memory_order_relaxed);
}

void LocalMemory::add(const ThreadLog::Record& record, EventQueue& events) {
  bytes_[events.intern(record.text)] = record.as<std::uint32_t>();
}

std::uint32_t LocalMemory::bytes_of(trace::NameId kernel) const {
  const auto found = bytes_.find(kernel);
  return found != bytes_.end() ? found->second : 0;
}

}  // namespace gprof_lite::injector
