// Joins PyTorch's backward work to the forward operator that caused it.
//
// Each thread numbers the autograd nodes that it makes, and an operator makes its node just before
// it launches. So the first launch that sees a new number is probably that operator's. The launcher
// accepts the join only if the operator's name matches the node's class.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "injector/collectors/stacks/raw_stacks.h"

namespace gprof_lite::injector::stacks {

// The functions that libtorch_cpu.so exports for this. From any thread.
class Autograd {
 public:
  struct Node {
    const char* type;  // mangled
    std::uint64_t number;
    std::uint64_t thread;  // that made it, as thread_id() gives it
    int pass;              // counts the calls of backward()
  };

  // Call it once, when the library is loaded. It takes the loader's lock.
  void find();
  [[nodiscard]] bool is_found() const { return next_number_.load() != nullptr; }

  [[nodiscard]] std::uint64_t next_number() const { return next_number_.load()(); }
  [[nodiscard]] std::uint64_t thread_id() const { return thread_id_(); }
  // That the calling thread is running.
  [[nodiscard]] std::optional<Node> current_node();

 private:
  std::atomic<std::uint64_t (*)()> next_number_{nullptr};  // set last
  std::uint64_t (*thread_id_)() = nullptr;
  int (*current_pass_)() = nullptr;
  void* current_node_ = nullptr;
};

// The stack of the first call after each of a thread's latest nodes. One thread adds, and any
// finds.
class ForwardCalls {
 public:
  void add(std::uint64_t next_number, StackId stack) {
    if (std::exchange(next_number_, next_number) == next_number) return;
    if (!owner_) entries_ = (owner_ = std::make_unique<Entries>()).get();
    const std::uint64_t number = next_number - 1;
    (*owner_)[number % kKept].store((number << 32) | stack, std::memory_order_release);
  }

  [[nodiscard]] StackId find(std::uint64_t number) const {
    const Entries* entries = entries_;
    const std::uint64_t entry = entries != nullptr ? (*entries)[number % kKept].load() : 0;
    return (entry ^ (number << 32)) >> 32 == 0 ? static_cast<StackId>(entry) : trace::kNoStack;
  }

 private:
  static constexpr std::size_t kKept = 1 << 17;
  using Entries = std::array<std::atomic<std::uint64_t>, kKept>;

  std::uint64_t next_number_ = 0;
  std::unique_ptr<Entries> owner_;
  std::atomic<const Entries*> entries_{nullptr};
};

}  // namespace gprof_lite::injector::stacks
