#pragma once

#include <sys/types.h>

#include "base/descriptor.h"

namespace gprof_lite::launcher {

// Distinguishes a signal sent to our process group from one sent to us alone, which siginfo does
// not say. The program already gets the first kind, from Ctrl-C or a notebook's stop button, so we
// must not forward it. The monitor is an idle process in the group, which only group signals reach.
class SignalMonitor {
 public:
  // The signals of interest must be blocked. If the fork fails, saw() is always false.
  SignalMonitor();
  SignalMonitor(const SignalMonitor&) = delete;
  SignalMonitor& operator=(const SignalMonitor&) = delete;
  ~SignalMonitor();

  // Whether it has received this signal since the last query for it. A "no" takes 20 ms.
  bool saw(int signal);

 private:
  pid_t pid_ = -1;
  Descriptor socket_;
};

}  // namespace gprof_lite::launcher
