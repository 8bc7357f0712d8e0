#pragma once

#include "injector/collectors/stacks/threads.h"

namespace gprof_lite::injector::stacks {

// Takes the calling thread's stack, and owns what all threads share for that.
class CallStacks {
 public:
  // Without forward calls, backward work has the stack of the call of backward().
  explicit CallStacks(SenderThread& sender, bool finds_forward_calls = true);

  // `kernel` is the symbol if the thread is launching one, and otherwise null.
  StackId own(const char* kernel) { return take(kernel, true); }
  // It has native frames only where nothing else would give it a site.
  StackId own_without_native() { return take(nullptr, false); }

  const Interpreter python;
  const Modules::Range interpreter = Modules::range_of(python.address());
  RawStacks raw;
  Modules modules{raw, python.address()};
  Threads threads;

 private:
  StackId take(const char* kernel, bool is_cuda_call);
  StackId define(ThreadState& thread, trace::CallStack stack, const char* node);
  StackId forward_call(const Autograd::Node& node);
  StackId backward_caller(ThreadState& thread, int pass);

  const bool finds_forward_calls_;
  Autograd autograd_;
  std::atomic<bool> sought_autograd_{false};
};

}  // namespace gprof_lite::injector::stacks
