#pragma once

#include "base/descriptor.h"

namespace gprof_lite::launcher {

// Inside mpirun or srun each rank has a gprof-lite of its own, and their output is joined in pieces
// of any size. While one of them holds the turn, the others on its host wait to print. Outside such
// a job this does nothing. Every wait is bounded.
class PrintLock {
 public:
  explicit PrintLock(bool prints);
  PrintLock(const PrintLock&) = delete;
  PrintLock& operator=(const PrintLock&) = delete;
  ~PrintLock();

 private:
  Descriptor token_;
};

}  // namespace gprof_lite::launcher
