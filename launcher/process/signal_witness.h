#pragma once

#include <sys/types.h>

#include "base/descriptor.h"

namespace gprof_lite::launcher {

// Tells a signal sent to our process group from one sent to us alone, which nothing in the signal
// does. The program gets the first kind by itself, from Ctrl-C or a notebook's stop button, and
// must not get it again from us. The witness is an idle process in the group that nobody signals by
// name.
class SignalWitness {
 public:
  // The signals of interest must be blocked. If no process can be made, it has seen nothing.
  SignalWitness();
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;
  ~SignalWitness();

  // Whether it got this signal too, since it was last asked about it. Takes some milliseconds if
  // not.
  bool saw(int signal);

 private:
  pid_t pid_ = -1;
  Descriptor line_;
};

}  // namespace gprof_lite::launcher
