#include "injector/collectors/stacks/call_stacks.h"

#include <utility>

namespace gprof_lite::injector::stacks {

CallStacks::CallStacks(SenderThread& sender, bool finds_forward_calls)
    : raw(sender), finds_forward_calls_(finds_forward_calls) {
  if (const std::string& name = python.unknown(); !name.empty())
    sender.report(trace::ProblemKind::unknown_interpreter, 1, name);
}

StackId CallStacks::take(const char* kernel, bool is_cuda_call) {
  ThreadState& thread = threads.own();
  if (!thread.native) {
    thread.python = std::make_unique<PythonStacks>(python, raw);
    thread.native = std::make_unique<NativeStacks>(raw, modules);
  }
  const Address state = python.own_state();
  thread.python_state.store(state, std::memory_order_relaxed);
  const PythonStacks::Found above = state != 0 ? thread.python->own(state) : PythonStacks::Found{};
  const bool has_python = above.stack != trace::kNoStack;
  trace::CallStack stack{above.stack};
  if (is_cuda_call || (!has_python && !(autograd_.is_found() && autograd_.current_node())))
    stack.native = thread.native->own(has_python ? interpreter : Modules::Range{}, kernel);
  if (!autograd_.is_found()) {
    if (!modules.has_torch() || sought_autograd_.exchange(true))
      return define(thread, stack, nullptr);
    autograd_.find();
    if (!autograd_.is_found()) {
      raw.report_limit(
          "this PyTorch does not say which backward node is running, so backward work "
          "has no site");
      return define(thread, stack, nullptr);
    }
  }

  const std::optional<Autograd::Node> node = autograd_.current_node();
  if (node) {
    if (finds_forward_calls_) stack.forward = forward_call(*node);
    // Without autograd's threads, the caller of backward() does the work itself.
    stack.caller = above.is_in_backward_call ? std::exchange(stack.python, trace::kNoStack)
                                             : backward_caller(thread, node->pass);
  }
  const StackId id = define(thread, stack, node ? node->type : nullptr);
  if (!is_cuda_call) return id;
  if (thread.torch_id.load(std::memory_order_relaxed) == 0) thread.torch_id = autograd_.thread_id();
  thread.forward_calls.add(autograd_.next_number(), id);
  return id;
}

StackId CallStacks::define(ThreadState& thread, trace::CallStack stack, const char* node) {
  constexpr std::size_t kMaxCached = 1 << 16;
  const auto pair = [](std::uint64_t high, StackId low) { return (high << 32) | low; };
  Digest contents = Digest().add(pair(stack.python, stack.native));
  if (node != nullptr) contents.add(to_address(node)).add(pair(stack.forward, stack.caller));
  if (const auto known = thread.call_stacks.find(contents.value());
      known != thread.call_stacks.end()) {
    return known->second;
  }
  if (thread.call_stacks.size() == kMaxCached) thread.call_stacks.clear();
  const auto send = [stack, type = std::string(node != nullptr ? node : "")](EventQueue& events) {
    trace::CallStack event = stack;
    event.node = events.intern_unless_empty(type);
    events.add_essential(event);
  };
  return thread.call_stacks[contents.value()] = raw.define(contents, send);
}

StackId CallStacks::forward_call(const Autograd::Node& node) {
  StackId found = trace::kNoStack;
  threads.for_each([&](const auto& thread) {
    if (thread->torch_id == node.thread) found = thread->forward_calls.find(node.number);
  });
  return found;
}

// The one thread that is waiting in backward(), or none if several are.
StackId CallStacks::backward_caller(ThreadState& thread, int pass) {
  if (std::exchange(thread.backward_pass, pass) == pass) return thread.backward_caller;
  std::vector<Address> states;
  threads.for_each([&](const auto& other) {
    const Address state = other->python_state;
    if (other.get() != &thread && python.is_state_of(state, other->identity.handle))
      states.push_back(state);
  });
  std::vector<StackId> callers;
  for (const Address state : states) {
    const PythonStacks::Found found = thread.python->of_thread(state);
    if (found.is_in_backward_call && (callers.empty() || callers[0] != found.stack))
      callers.push_back(found.stack);
  }
  return thread.backward_caller = callers.size() == 1 ? callers[0] : trace::kNoStack;
}

}  // namespace gprof_lite::injector::stacks
