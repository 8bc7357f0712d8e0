#pragma once

#include "base/descriptor.h"

namespace gprof_lite::launcher {

// Inside mpirun or srun each rank has a gprof-lite of its own, and their output is interleaved at
// arbitrary points. While one of them holds this lock, the others on its host wait to print.
// Outside such a job this does nothing. Every wait is bounded.
class PrintLock {
 public:
  explicit PrintLock(bool prints);
  PrintLock(const PrintLock&) = delete;
  PrintLock& operator=(const PrintLock&) = delete;
  ~PrintLock();

 private:
  Descriptor socket_;
};

}  // namespace gprof_lite::launcher
