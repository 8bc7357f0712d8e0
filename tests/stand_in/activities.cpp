#include "activities.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace stand_in {

void Activities::register_callbacks(CUpti_BuffersCallbackRequestFunc request,
                                    CUpti_BuffersCallbackCompleteFunc complete) {
  request_ = request;
  complete_ = complete;
}

void Activities::set_enabled(CUpti_ActivityKind kind, bool enabled) {
  const std::scoped_lock lock(unread_mutex_);
  enabled_.at(kind) = enabled;
  buffer_read_.notify_all();
}

void Activities::record(std::span<const std::byte> record, std::chrono::milliseconds running) {
  std::uint32_t kind = 0;
  std::memcpy(&kind, record.data(), sizeof kind);
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && enabled_[CUPTI_ACTIVITY_KIND_KERNEL]) {
    kind = CUPTI_ACTIVITY_KIND_KERNEL;
  }
  if (!enabled_.at(kind)) return;
  record_sizes_[kind].store(record.size(), std::memory_order_relaxed);

  const std::scoped_lock lock(mutex_);
  if (buffers_.empty() || buffers_.back().size - buffers_.back().used < record.size()) {
    deliver(false);
    if (!start_buffer()) {
      ++dropped_;
      return;
    }
  }
  Buffer& buffer = buffers_.back();
  std::memcpy(buffer.bytes + buffer.used, record.data(), record.size());
  std::memcpy(buffer.bytes + buffer.used, &kind, sizeof kind);
  if (running.count() > 0) buffer.running.push_back({buffer.used, Clock::now() + running});
  buffer.used += record.size();
}

bool Activities::start_buffer() {
  {
    std::unique_lock lock(unread_mutex_);
    buffer_read_.wait(
        lock, [this] { return unread_ < 4 || !enabled_[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL]; });
  }
  Buffer buffer;
  std::size_t max_records = 0;
  request_(&buffer.bytes, &buffer.size, &max_records);
  if (buffer.bytes == nullptr) return false;
  if (expects_zeroed_ &&
      (buffer.bytes[0] != 0 || std::memcmp(buffer.bytes, buffer.bytes + 1, buffer.size - 1) != 0)) {
    std::fputs("stand-in CUPTI: was lent a buffer that is not zeroed\n", stderr);
    std::abort();
  }
  buffers_.push_back(buffer);
  return true;
}

void Activities::for_each_kernel(const Buffer& buffer, const auto& visit) {
  for (std::size_t at = 0; at < buffer.used;) {
    auto& record = *reinterpret_cast<CUpti_ActivityKernel9*>(buffer.bytes + at);
    if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) visit(record);
    at += record_sizes_.at(record.kind);
  }
}

void Activities::overwrite_ends(std::uint32_t launch, std::uint64_t end) {
  const std::scoped_lock lock(mutex_);
  for (const Buffer& buffer : buffers_) {
    for_each_kernel(buffer, [&](auto& kernel) {
      if (kernel.correlationId == launch) kernel.end = end;
    });
  }
}

void Activities::flush(bool forced) {
  while (getpid() != owner_) pause();
  const std::scoped_lock lock(mutex_);
  deliver(forced);
}

void Activities::deliver(bool forced) {
  const Clock::time_point now = Clock::now();
  std::erase_if(buffers_, [&](Buffer& buffer) {
    std::erase_if(buffer.running, [now](const Running& work) { return work.done <= now; });
    if (!buffer.running.empty() && !forced) return false;
    for (const Running& work : buffer.running) {
      reinterpret_cast<CUpti_ActivityKernel9*>(buffer.bytes + work.offset)->end = 0;
    }
    if (fault_ != 0) for_each_kernel(buffer, [](auto& kernel) { kernel.start = kernel.end = 0; });
    {
      const std::scoped_lock lock(unread_mutex_);
      ++unread_;
    }
    complete_(nullptr, 0, buffer.bytes, buffer.size, buffer.used);
    return true;
  });
}

CUptiResult Activities::next_record(std::uint8_t* buffer, std::size_t valid,
                                    CUpti_Activity** record) {
  std::uint8_t* next = buffer;
  if (*record != nullptr) {
    next = reinterpret_cast<std::uint8_t*>(*record) +
           record_sizes_.at((*record)->kind).load(std::memory_order_relaxed);
  }
  if (next < buffer + valid) {
    *record = reinterpret_cast<CUpti_Activity*>(next);
    return CUPTI_SUCCESS;
  }
  const std::scoped_lock lock(unread_mutex_);
  --unread_;
  buffer_read_.notify_all();
  return CUPTI_ERROR_MAX_LIMIT_REACHED;
}

}  // namespace stand_in
