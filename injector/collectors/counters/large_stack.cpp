#include "injector/collectors/counters/large_stack.h"

#include <pthread.h>
#include <ucontext.h>

#include <exception>
#include <memory>

namespace gprof_lite::injector::counters {
namespace {

constexpr std::size_t kLargeStackBytes = std::size_t{2} << 20;

struct StackBounds {
  StackBounds() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }
  void* lowest = nullptr;
  std::size_t size = 0;
};

struct StackTask {
  const std::function<void()>& work;
  std::exception_ptr failure;
  ucontext_t caller;
  ucontext_t callee;
};
thread_local StackTask* stack_task = nullptr;  // makecontext cannot pass a pointer

void run_stack_task() {
  StackTask& task = *stack_task;
  try {
    task.work();
  } catch (...) {
    task.failure = std::current_exception();
  }
}

}  // namespace

std::optional<std::size_t> stack_left() {
  thread_local const StackBounds stack;
  const std::uintptr_t left = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) -
                              reinterpret_cast<std::uintptr_t>(stack.lowest);
  return left < stack.size ? std::optional(left) : std::nullopt;
}

void with_large_stack(const std::function<void()>& work) {
  if (stack_left() >= kLargeStackBytes) return work();
  const auto stack = std::make_unique_for_overwrite<std::byte[]>(kLargeStackBytes);
  const auto task = std::make_unique<StackTask>(StackTask{work});
  getcontext(&task->callee);
  task->callee.uc_stack = {.ss_sp = stack.get(), .ss_size = kLargeStackBytes};
  task->callee.uc_link = &task->caller;
  makecontext(&task->callee, run_stack_task, 0);
  stack_task = task.get();
  swapcontext(&task->caller, &task->callee);
  stack_task = nullptr;
  if (task->failure) std::rethrow_exception(task->failure);
}

}  // namespace gprof_lite::injector::counters
