#pragma once

#include <cupti.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <list>
#include <mutex>
#include <span>
#include <vector>

namespace stand_in {

// CUPTI's handling of activity buffers, with the pitfalls that a client can meet:
// - a plain flush holds back a whole buffer while any work in it runs;
// - a forced flush returns that work without its times, and never again;
// - a flush in a forked child hangs;
// - after a kernel fault, every kernel that has not been delivered loses its times;
// - an untraced launch of a graph overwrites the end times of its last traced one;
// - with no buffer, records are dropped and counted.
// Unlike CUPTI, it ends the process if it is given a dirty buffer after being promised zeroed ones.
class Activities {
 public:
  void register_callbacks(CUpti_BuffersCallbackRequestFunc request,
                          CUpti_BuffersCallbackCompleteFunc complete);
  void expect_zeroed_buffers() { expects_zeroed_ = true; }
  void set_enabled(CUpti_ActivityKind kind, bool enabled);

  void record(std::span<const std::byte> record, std::chrono::milliseconds running);
  void overwrite_ends(std::uint32_t launch, std::uint64_t end);
  void flush(bool forced);
  CUptiResult next_record(std::uint8_t* buffer, std::size_t valid, CUpti_Activity** record);
  std::size_t take_dropped() { return dropped_.exchange(0); }
  [[nodiscard]] bool is_enabled(CUpti_ActivityKind kind) const { return enabled_.at(kind); }
  void set_fault(std::uint32_t result) { fault_ = result; }
  [[nodiscard]] std::uint32_t fault() const { return fault_; }
  // What a flush needs.
  std::mutex& lock() { return mutex_; }
  void drop(std::size_t records) { dropped_ += records; }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::size_t kKinds = 128;

  struct Running {
    std::size_t offset;
    Clock::time_point done;
  };
  struct Buffer {
    std::uint8_t* bytes = nullptr;
    std::size_t size = 0;
    std::size_t used = 0;
    std::vector<Running> running;
  };

  bool start_buffer();
  void deliver(bool forced);
  void for_each_kernel(const Buffer& buffer, const auto& visit);

  const pid_t owner_ = getpid();
  CUpti_BuffersCallbackRequestFunc request_ = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete_ = nullptr;
  bool expects_zeroed_ = false;
  std::array<std::atomic<bool>, kKinds> enabled_{};
  std::array<std::atomic<std::size_t>, kKinds> record_sizes_{};
  std::atomic<std::size_t> dropped_{0};
  std::atomic<std::uint32_t> fault_{0};

  std::mutex mutex_;
  std::list<Buffer> buffers_;  // the last one takes new records

  // This can make records far faster than a GPU, so while kernels are traced it waits for its
  // buffers to be read.
  std::mutex unread_mutex_;
  std::condition_variable buffer_read_;
  int unread_ = 0;
};

}  // namespace stand_in
