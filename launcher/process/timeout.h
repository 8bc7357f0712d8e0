#pragma once

#include <vector>

#include "launcher/collect/receiver.h"
#include "launcher/process/child.h"

namespace gprof_lite::launcher {

// The CUDA processes below the program, which --timeout must signal itself: a shell between us and
// them would not pass a signal on. They are known by their connections, so this is made before they
// hand over their records.
class CudaProcesses {
 public:
  CudaProcesses(Receiver& receiver, const Child& child);

  // They and the program get SIGTERM, and SIGKILL if the program does not end.
  void stop(Child& child, Receiver& receiver) const;

 private:
  // An id could pass to another process once this one has ended.
  struct Process {
    pid_t pid;
    Descriptor handle;
  };

  void signal(int number) const;

  std::vector<Process> processes_;
  Receiver::Clock::time_point seen_ = Receiver::Clock::now();
};

}  // namespace gprof_lite::launcher
