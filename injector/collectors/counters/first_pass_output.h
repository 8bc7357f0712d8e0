#pragma once

#include <cupti.h>
#include <pthread.h>
#include <sys/types.h>

#include <atomic>
#include <cstdio>
#include <map>
#include <string>

namespace gprof_lite::injector::counters {

// Suppresses repeated `printf` output during replay. The driver writes it after every pass, to
// `stdout` on the launching thread. So while a kernel that can print is replayed, `stdout` is a
// stream of ours, which buffers that thread's text and passes on what other threads write.
//
// For one thread at a time. Never destroyed, as other threads may still hold the stream.
class FirstPassOutput {
 public:
  // With the kernel's module, if CUPTI gave it. It may be called again for later passes.
  void begin(const CUpti_ModuleResourceData* module);
  void end(std::size_t passes);

 private:
  bool may_print(const CUpti_ModuleResourceData* module);
  void redirect_stdout();
  static ssize_t write(void* self, const char* bytes, std::size_t size) noexcept;

  std::map<std::uint32_t, bool> printing_modules_;
  std::FILE* filter_ = nullptr;
  std::atomic<std::FILE*> original_{nullptr};
  std::atomic<pthread_t> launching_thread_;  // while stdout is redirected
  std::string buffered_;
};

}  // namespace gprof_lite::injector::counters
