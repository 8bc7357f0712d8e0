#ifdef GPROF_LITE_LIBDW
#include "launcher/stacks/unwinder.h"

#include <algorithm>
#include <cstring>

namespace gprof_lite::launcher::stacks {
namespace {

// By DWARF's numbers.
#ifdef __aarch64__
constexpr int kFramePointer = 29;
constexpr int kStackPointer = 31;
#else
constexpr int kFramePointer = 6;
constexpr int kStackPointer = 7;
#endif
constexpr unsigned kRegisters = kStackPointer == 7 ? 16 : 32;
constexpr pid_t kAnyThread = 1;
constexpr std::size_t kMaxSampledFrames = 4096;
constexpr int kMaxGuesses = 8;

// Where a thread's stack begins. Without these, unwinding only seems to have come to an end.
bool is_outermost(Binary& binary, std::uint64_t address) {
  return binary.path.find("/libc.so") != std::string::npos ||
         binary.path.find("/libc-2.") != std::string::npos || binary.is_stripped ||
         Symbols::locate(binary, address)[0].symbol == "_start";
}

}  // namespace

Symbols::Unwound Symbols::Unwinder::unwind(Symbols& symbols, const trace::RawSample& sample,
                                           bool up_to_interpreter) {
  static constexpr Dwfl_Thread_Callbacks kThread{
      .next_thread = [](Dwfl*, void*, void**) { return 0; },
      .get_thread =
          [](Dwfl*, pid_t, void* self, void** for_thread) {
            *for_thread = self;
            return true;
          },
      .memory_read = read_word,
      .set_initial_registers = set_registers};
  symbols_ = &symbols;
  sample_ = &sample;
  up_to_interpreter_ = up_to_interpreter;
  if (!is_attached_)
    is_attached_ = dwfl_attach_state(symbols.session_, nullptr, kAnyThread, &kThread, this);
  frame_pointer_ = sample.registers[kFramePointer];
  Unwound first = attempt();
  if (first.is_whole || sample.kind != trace::SampleKind::blocked) return first;

  // /proc does not give a blocked thread's frame pointer. Where a frame needs it, the stack is
  // searched for a frame record from which the rest unwinds to its end.
  int guesses = 0;
  Dwarf_Word caller = 0;
  Dwarf_Word code = 0;
  for (frame_pointer_ = sample.stack_pointer;
       guesses < kMaxGuesses && read_word(nullptr, frame_pointer_, &caller, this) &&
       read_word(nullptr, frame_pointer_ + sizeof code, &code, this);
       frame_pointer_ += sizeof code) {
    const bool points_up =
        caller > frame_pointer_ && caller - sample.stack_pointer < sample.text.size();
    const Binary* binary = symbols.binary_at(code);
    if (binary == nullptr || (!points_up && guesses >= kMaxGuesses / 2)) continue;
    ++guesses;
    if (Unwound guess = attempt(); guess.is_whole) return guess;
  }
  return first;
}

Symbols::Unwound Symbols::Unwinder::attempt() {
  result_ = {};
  const int result =
      is_attached_ ? dwfl_getthread_frames(symbols_->session_, kAnyThread, add_frame, this) : -1;
  if (result_.addresses.empty() && !result_.is_whole) return {{sample_->program_counter}};
  if (result == 0 && result_.addresses.size() > 2) {
    Binary* binary = symbols_->binary_at(result_.addresses.back());
    result_.is_whole = binary != nullptr && is_outermost(*binary, result_.addresses.back());
  }
  return result_;
}

bool Symbols::Unwinder::read_word(Dwfl* /*session*/, Dwarf_Addr address, Dwarf_Word* word,
                                  void* self) {
  const trace::RawSample& sample = *static_cast<Unwinder*>(self)->sample_;
  const std::uint64_t offset = address - sample.stack_pointer;
  if (sample.text.size() < sizeof *word || offset > sample.text.size() - sizeof *word) return false;
  std::memcpy(word, sample.text.data() + offset, sizeof *word);
  return true;
}

bool Symbols::Unwinder::set_registers(Dwfl_Thread* thread, void* self) {
  const Unwinder& unwinder = *static_cast<Unwinder*>(self);
  auto registers = unwinder.sample_->registers;
  registers[kFramePointer] = unwinder.frame_pointer_;
  registers[kStackPointer] = unwinder.sample_->stack_pointer;
  dwfl_thread_state_register_pc(thread, unwinder.sample_->program_counter);
  return dwfl_thread_state_registers(thread, 0, kRegisters, registers.data());
}

int Symbols::Unwinder::add_frame(Dwfl_Frame* frame, void* self) {
  Unwinder& unwinder = *static_cast<Unwinder*>(self);
  Dwarf_Addr address = 0;
  bool was_interrupted = false;
  if (!dwfl_frame_pc(frame, &address, &was_interrupted)) return DWARF_CB_ABORT;
  if (!was_interrupted) --address;  // from the return address into the call
  const Binary* binary = unwinder.symbols_->binary_at(address);
  Unwound& result = unwinder.result_;
  result.is_whole =
      unwinder.up_to_interpreter_ && binary != nullptr && binary->module.is_interpreter != 0;
  if (result.is_whole || result.addresses.size() == kMaxSampledFrames ||
      (binary == nullptr && !result.addresses.empty())) {
    return DWARF_CB_ABORT;
  }
  result.addresses.push_back(address);
  return DWARF_CB_OK;
}

}  // namespace gprof_lite::launcher::stacks
#endif
