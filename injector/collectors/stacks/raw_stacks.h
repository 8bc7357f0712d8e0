#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "injector/transport/sender_thread.h"

namespace gprof_lite::injector::stacks {

using trace::StackId;

// A 64-bit digest, which stands for a stack's contents.
class Digest {
 public:
  Digest& add(std::uint64_t value) {
    value_ = (value_ ^ value) * 0x9E3779B97F4A7C15;
    value_ ^= value_ >> 29;
    return *this;
  }
  Digest& add(std::string_view text) { return add(std::hash<std::string_view>()(text)); }
  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0x243F6A8885A308D3;
};

// Numbers the process's distinct raw stacks, and holds the events that define them until the sender
// thread needs them. Each thread has caches in front of it, so its lock is seldom taken.
class RawStacks {
 public:
  static constexpr std::size_t kMaxStacks = 1 << 19;

  explicit RawStacks(SenderThread& sender) : sender_(sender) {}

  // `send` adds the stack's one event, if it is new. kNoStack past the limit.
  StackId define(Digest contents, SenderThread::Job send);
  // For events that the stacks defined after this depend on.
  void send_first(SenderThread::Job send);

  void report_limit(const std::string& cause) {
    sender_.report(trace::ProblemKind::stacks_limited, 1, cause);
  }

  // On the sender thread, before an event that refers to this stack.
  void send_up_to(StackId stack, EventQueue& events) {
    if (stack > sent_) send_all(events);
  }
  void send_all(EventQueue& events);

 private:
  SenderThread& sender_;
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, StackId> ids_;
  std::vector<SenderThread::Job> unsent_;
  bool is_full_ = false;
  StackId sent_ = 0;
};

// Removes the middle of a stack that is too deep. Returns how many frames that was.
template <class Frame>
std::uint32_t cut_middle(std::vector<Frame>& frames) {
  if (frames.size() <= trace::kMaxFrames) return 0;
  const std::size_t excess = frames.size() - trace::kMaxFrames;
  frames.erase(frames.begin() + (trace::kMaxFrames / 2), frames.end() - (trace::kMaxFrames / 2));
  return static_cast<std::uint32_t>(excess);
}

template <class Frame>
std::string_view bytes_of(const std::vector<Frame>& frames) {
  return {reinterpret_cast<const char*>(frames.data()), frames.size() * sizeof(Frame)};
}

}  // namespace gprof_lite::injector::stacks
