#include "launcher/process/timeout.h"

#include <unistd.h>

#include <csignal>

namespace gprof_lite::launcher {
namespace {

constexpr std::chrono::seconds kTimeToTerminate{3};
// Kernels before 5.3 have no pidfds. A pid is trusted for this long after its process was seen.
constexpr std::chrono::seconds kMaxPidAge{2};
// The headers of such kernels lack the calls, which have these numbers on x86-64, Arm and POWER.
constexpr long kPidfdSendSignal = 424;
constexpr long kPidfdOpen = 434;

}  // namespace

CudaProcesses::CudaProcesses(Receiver& receiver, const Child& child) {
  receiver.accept_all(child);
  for (const Connection& connection : receiver.connections()) {
    const pid_t pid = connection.peer();
    if (!connection.is_open() || pid <= 0 || static_cast<std::uint32_t>(pid) == child.pid())
      continue;
    processes_.push_back({pid, Descriptor(static_cast<int>(syscall(kPidfdOpen, pid, 0)))});
  }
}

void CudaProcesses::signal(int number) const {
  for (const auto& [pid, pidfd] : processes_) {
    if (pidfd) {
      syscall(kPidfdSendSignal, pidfd.get(), number, nullptr, 0);
    } else if (Clock::now() < seen_ + kMaxPidAge) {
      kill(pid, number);
    }
  }
}

void CudaProcesses::stop(Child& child, Receiver& receiver) const {
  const auto exited = [&child] { return child.has_exited(); };
  for (const int number : {SIGTERM, SIGKILL}) {
    child.send(number);
    signal(number);
    receiver.run_until(child, exited, number == SIGTERM ? Clock::now() + kTimeToTerminate : kNever);
    if (exited()) break;
  }
}

}  // namespace gprof_lite::launcher
