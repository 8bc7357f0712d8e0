#pragma once

#include <mutex>
#include <set>

#include "base/clock.h"
#include "injector/collectors/context.h"

namespace gprof_lite::injector {

// Runs on the exit thread, and looks for errors that neither CUPTI nor the program has reported.
// These are the only CUDA calls that we make at exit, and none of them waits for the GPU.
class ExitChecks {
 public:
  explicit ExitChecks(CollectorContext& context);

  // Reports it if another client of CUPTI has changed the clock or ended our subscription. False in
  // the second case.
  bool check_subscription();

  // For a process with untimed work, which may have exited before any call returned the error.
  void check_for_faults();

  // Triton's profiler cannot have CUPTI while we do, and tells only the program.
  void check_for_proton();

 private:
  // On the program's threads.
  void on_context(CUpti_CallbackId id, const CUpti_ResourceData& resource);

  const Cupti& cupti_;
  SenderThread& sender_;
  const trace::Nanoseconds clock_offset_ = cupti_.now() - wall_clock();
  decltype(&cuDriverGetVersion) get_version_ = driver_function("cuDriverGetVersion");
  decltype(&cuCtxSetCurrent) set_context_ = driver_function("cuCtxSetCurrent");
  decltype(&cuStreamQuery) query_stream_ = driver_function("cuStreamQuery");
  bool got_callback_ = false;
  bool reported_proton_ = false;

  std::mutex mutex_;
  std::set<CUcontext> contexts_;
};

}  // namespace gprof_lite::injector
