#pragma once

#include <vector>

#include "launcher/collect/receiver.h"
#include "launcher/process/child.h"

namespace gprof_lite::launcher {

// The CUDA processes below the program, which --timeout must signal itself: a shell between us and
// them would not forward a signal. They are found through their connections, so construct this
// before they flush and disconnect.
class CudaProcesses {
 public:
  CudaProcesses(Receiver& receiver, const Child& child);

  // They and the program get SIGTERM, and SIGKILL if the program does not end.
  void stop(Child& child, Receiver& receiver) const;

 private:
  // The pidfd is used where there is one, since a pid can be reused once its process has exited.
  struct Process {
    pid_t pid;
    Descriptor pidfd;
  };

  void signal(int number) const;

  std::vector<Process> processes_;
  Clock::time_point seen_ = Clock::now();
};

}  // namespace gprof_lite::launcher
