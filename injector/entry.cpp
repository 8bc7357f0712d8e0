// The library's one entry point, which the driver calls inside the program's first cuInit.

#include "injector/session.h"

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name
extern "C" int InitializeInjection() noexcept {
  gprof_lite::injector::Session::start_once();
  // Anything else would make the program's cuInit fail.
  return 1;
}
