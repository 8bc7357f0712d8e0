// Samples a thread while it runs. A timer on the thread's own CPU clock sends it SIGURG, which
// programs ignore by default. Linux delivers such a signal as the thread returns to user code, so
// it interrupts no system call. The handler only copies the thread's state.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <optional>
#include <string>

#include "injector/collectors/stacks/interpreter.h"
#include "injector/collectors/stacks/modules.h"
#include "injector/transport/thread_log.h"

namespace gprof_lite::injector::stacks {

// The frames that lie further out than this are missing from a sample.
inline constexpr std::size_t kSampledStackBytes = std::size_t{64} << 10;

// None if the thread has ended.
std::optional<trace::Nanoseconds> cpu_time_of(std::uint32_t thread);

struct Snapshot {
  ThreadLog::Thread thread;
  trace::RawSample sample;  // its weight counts periods, and it has no thread or Python stack
  std::size_t python_depth;
  std::array<PythonFrame, 1024> python_frames;
  std::array<char, kSampledStackBytes> stack;
};

// For one thread at a time.
class CpuTimer {
 public:
  // Installs the handler. Returns why timers cannot be used, or else nothing.
  static std::string install(const Interpreter& python, Modules::Range interpreter);
  // False once the program has replaced the handler.
  static bool is_installed();

  // Does nothing if the thread blocks the signal, or too many threads have timers.
  CpuTimer(std::uint32_t thread, std::chrono::nanoseconds period);
  CpuTimer(const CpuTimer&) = delete;
  CpuTimer& operator=(const CpuTimer&) = delete;
  ~CpuTimer();

  [[nodiscard]] bool is_running() const { return slot_ != nullptr; }
  // The thread's latest sample, if one is waiting. The next can be taken after release().
  Snapshot* peek();
  void release();

  struct Slot;

 private:
  Slot* slot_ = nullptr;
  int timer_ = 0;
};

}  // namespace gprof_lite::injector::stacks
