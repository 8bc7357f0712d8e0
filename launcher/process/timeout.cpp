#include "launcher/process/timeout.h"

#include <unistd.h>

#include <csignal>

namespace gprof_lite::launcher {
namespace {

constexpr std::chrono::seconds kTimeToTerminate{3};
// Kernels before 5.3 have no handles. So soon after a process was seen, its id is still safe.
constexpr std::chrono::seconds kLifeOfAnId{2};
// The headers of such kernels lack the calls, which have these numbers on x86-64, Arm and POWER.
constexpr long kPidfdSendSignal = 424;
constexpr long kPidfdOpen = 434;

}  // namespace

CudaProcesses::CudaProcesses(Receiver& receiver, const Child& child) {
  receiver.accept_all();
  for (const ProcessStream* stream : receiver.open_streams()) {
    const pid_t pid = stream->peer();
    if (pid <= 0 || static_cast<std::uint32_t>(pid) == child.pid()) continue;
    processes_.push_back({pid, Descriptor(static_cast<int>(syscall(kPidfdOpen, pid, 0)))});
  }
}

void CudaProcesses::signal(int number) const {
  for (const auto& [pid, handle] : processes_) {
    if (handle) {
      syscall(kPidfdSendSignal, handle.get(), number, nullptr, 0);
    } else if (Receiver::Clock::now() < seen_ + kLifeOfAnId) {
      kill(pid, number);
    }
  }
}

void CudaProcesses::stop(Child& child, Receiver& receiver) const {
  const auto ended = [&child] { return child.ending().has_value(); };
  for (const int number : {SIGTERM, SIGKILL}) {
    child.send(number);
    signal(number);
    receiver.run_until(child, ended,
                       number == SIGTERM ? Receiver::Clock::now() + kTimeToTerminate
                                         : Receiver::Clock::time_point::max());
    if (ended()) break;
  }
}

}  // namespace gprof_lite::launcher
