#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "injector/collectors/stacks/autograd.h"
#include "injector/collectors/stacks/native_stacks.h"
#include "injector/collectors/stacks/python_stacks.h"
#include "injector/transport/thread_log.h"

namespace gprof_lite::injector::stacks {

// What is kept for one of the program's threads that has made a CUDA call.
struct ThreadState {
  // Other threads read these.
  const ThreadLog::Thread identity = ThreadLog::Thread::calling();
  std::atomic<Address> python_state{0};  // as of its last call
  std::atomic<std::uint64_t> torch_id{0};
  ForwardCalls forward_calls;

  std::unique_ptr<PythonStacks> python;
  std::unique_ptr<NativeStacks> native;
  std::unordered_map<std::uint64_t, StackId> call_stacks;  // by their digests
  int backward_pass = -1;
  StackId backward_caller = trace::kNoStack;
  const char* launching = nullptr;  // the kernel, while a graph is being built
  bool is_instantiating = false;
};

// Those that are alive. One for a process.
class Threads {
 public:
  Threads() { instance = this; }

  ThreadState& own() {
    if (void* state = pthread_getspecific(key_)) return *static_cast<ThreadState*>(state);
    const auto state = std::make_shared<ThreadState>();
    const std::scoped_lock lock(mutex_);
    all_.push_back(state);
    pthread_setspecific(key_, state.get());
    return *state;
  }

  // `visit` must not use this object.
  void for_each(const auto& visit) {
    const std::scoped_lock lock(mutex_);
    for (const std::shared_ptr<ThreadState>& state : all_) visit(state);
  }

 private:
  static void remove(void* state) {
    // A fork may have copied the lock while it was held.
    if (ThreadLog::instance().abandoned()) return;
    const std::scoped_lock lock(instance->mutex_);
    std::erase_if(instance->all_, [state](const auto& each) { return each.get() == state; });
  }

  static inline Threads* instance = nullptr;
  pthread_key_t key_ = make_thread_key(remove);
  std::mutex mutex_;
  std::vector<std::shared_ptr<ThreadState>> all_;
};

}  // namespace gprof_lite::injector::stacks
