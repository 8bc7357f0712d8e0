// Reads CPython's frames straight from memory. Taking the GIL would make a launch wait for
// whichever thread holds it.
#pragma once

#include <pthread.h>

#include <array>
#include <optional>
#include <string>

#include "injector/collectors/stacks/memory.h"
#include "injector/collectors/stacks/python_layout.h"

namespace gprof_lite::injector::stacks {

struct PythonFrame {
  Address code;
  std::int32_t offset;    // of the instruction, in bytes
  std::uint32_t version;  // of the code; 0 unless it is known

  bool operator==(const PythonFrame&) const = default;
};

class Interpreter {
 public:
  // Looks for one in the process.
  Interpreter();

  // The name of an interpreter whose frames cannot be read, or empty.
  [[nodiscard]] const std::string& unknown() const { return unknown_; }
  [[nodiscard]] const PythonLayout& layout() const { return *layout_; }
  // An address in its program or library, or 0 unless its frames can be read.
  [[nodiscard]] Address address() const { return layout_ != nullptr ? code_type_ : 0; }

  // The calling thread's PyThreadState, or 0. Safe in a signal handler.
  [[nodiscard]] Address own_state() const {
    return layout_ != nullptr && is_initialized_() != 0 ? to_address(this_thread_()) : 0;
  }
  // Whether a state that was once that thread's still is.
  [[nodiscard]] bool is_state_of(Address state, pthread_t thread) const {
    return state != 0 && load<pthread_t, CheckedMemory>(state + layout_->thread.handle) == thread;
  }
  template <class Memory>
  [[nodiscard]] bool is_code(Address object) const {
    return object != 0 && load<Address, Memory>(object + python_object::kType) == code_type_;
  }

  // Calls visit(frame), without its version, from the innermost on while that returns true. False
  // if it stopped early or a frame could not be read.
  template <class Memory>
  bool walk(Address state, const auto& visit) const {
    const auto& fields = layout_->frame;
    auto at = load<Address, Memory>(state + layout_->thread.frame);
    if (const int inner = layout_->thread.cframe; inner >= 0 && at != 0)
      at = load<Address, Memory>(at + static_cast<Address>(inner));
    std::array<char, python_object::kMaxFrameBytes> copy;
    for (std::size_t depth = 0; at != 0; ++depth) {
      if (depth == kMaxDepth) return false;
      if constexpr (!std::is_same_v<Memory, DirectMemory>) {
        if (!Memory::read(at, copy.data(), fields.bytes)) return false;
        at = to_address(copy.data());
      }
      const bool is_internal =
          fields.owner != 0 &&
          load<std::uint8_t, DirectMemory>(at + fields.owner) >= python_object::kFirstInternalOwner;
      if (!is_internal && !visit(frame_at(at))) return false;
      at = load<Address, DirectMemory>(at + fields.caller);
    }
    return true;
  }

 private:
  // Frames that are read while they change can form a loop.
  static constexpr std::size_t kMaxDepth = 1 << 20;

  [[nodiscard]] PythonFrame frame_at(Address frame) const {
    constexpr Address kTagBits = 3;  // in 3.14's references
    const Address code = load<Address, DirectMemory>(frame + layout_->frame.code) & ~kTagBits;
    const Address position = frame + layout_->frame.instruction;
    if (const Address first = layout_->code.instructions; first != 0)
      return {code,
              static_cast<std::int32_t>(load<Address, DirectMemory>(position) - code - first)};
    // 3.10 counts instructions, of two bytes each.
    const auto last = load<std::uint32_t, DirectMemory>(position);
    return {code, static_cast<std::int32_t>(layout_->minor_version == 10 ? 2 * last : last)};
  }

  const PythonLayout* layout_ = nullptr;
  std::string unknown_;
  Address code_type_ = 0;
  int (*is_initialized_)() = nullptr;
  void* (*this_thread_)() = nullptr;
};

}  // namespace gprof_lite::injector::stacks
