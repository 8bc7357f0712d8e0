#include "injector/collectors/stacks/native_stacks.h"

#include <unwind.h>

#include <algorithm>
#include <utility>

namespace gprof_lite::injector::stacks {
namespace {

constexpr std::size_t kMaxSteps = 1 << 18;
// What lies further out is not even counted.
constexpr std::size_t kMaxUnwoundFrames = 1 << 17;

// Other frames' words are none of the sanitizers' business.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] Address word_at(Address slot) {
  return *static_cast<const volatile Address*>(to_pointer(slot));
}

// On x86-64 it is the frame's highest word. Elsewhere the callee saved it somewhere in its frame.
Address find_slot(Address lowest, Address frame_address, Address value) {
  constexpr Address kMaxFrameBytes = 1 << 20;
  if (frame_address - lowest > kMaxFrameBytes) return 0;
  for (Address slot = frame_address - sizeof value; slot >= lowest; slot -= sizeof value) {
    if (word_at(slot) == value) return slot;
  }
  return 0;
}

}  // namespace

struct NativeStacks::Unwound {
  Address base;  // the frames below it are the unwinder's
  Modules::Range stop;
  Address lowest = base;
  std::vector<Step> path;

  static _Unwind_Reason_Code add_frame(_Unwind_Context* context, void* given) noexcept {
    Unwound& self = *static_cast<Unwound*>(given);
    const Address value = _Unwind_GetIP(context);
    const Address frame_address = _Unwind_GetCFA(context);
    if (frame_address <= self.base && self.path.empty()) return _URC_NO_REASON;
    if (value == 0 || self.path.size() == kMaxUnwoundFrames) return _URC_END_OF_STACK;
    try {
      self.path.push_back({find_slot(self.lowest, frame_address, value), value});
    } catch (const std::bad_alloc&) {
      return _URC_END_OF_STACK;
    }
    self.lowest = frame_address;
    return self.stop.contains(value) ? _URC_END_OF_STACK : _URC_NO_REASON;
  }
};

[[gnu::noinline]] StackId NativeStacks::own(Modules::Range stop, const char* kernel) {
  if (const std::uint64_t unloads = Modules::unloads();
      std::exchange(unloads_, unloads) != unloads || steps_.size() > kMaxSteps) {
    steps_.clear();
    branches_.clear();
  }
  const Address base = to_address(__builtin_frame_address(0));
  std::pair edge(base, stop.start);
  std::size_t matched = 0;
  for (auto branch = branches_.find(edge); branch != branches_.end();) {
    const Step* step = &steps_[branch->second];
    for (; step->slot != 0 && word_at(step->slot) == step->value; ++step) ++matched;
    if (step->slot == 0) return static_cast<StackId>(step->value);
    edge = {static_cast<Address>(step - steps_.data()), word_at(step->slot)};
    branch = branches_.find(edge);
  }

  Unwound unwound{base, stop};
  _Unwind_Backtrace(Unwound::add_frame, &unwound);
  const std::span path(unwound.path);
  std::vector<Address> addresses;
  for (const Step& step : path) {
    if (!stop.contains(step.value)) addresses.push_back(step.value);
  }
  const StackId stack = define(std::move(addresses), kernel);
  if (matched <= path.size() && std::ranges::count(path, Address{0}, &Step::slot) == 0)
    remember(edge, path.subspan(matched), stack);
  return stack;
}

StackId NativeStacks::define(std::vector<Address> innermost_first, const char* kernel) {
  if (injector_.end == 0) injector_ = Modules::range_of(to_address(&kMaxSteps));
  std::erase_if(innermost_first, [this](Address address) { return injector_.contains(address); });
  std::vector<Address> frames(innermost_first.rbegin(), innermost_first.rend());
  const std::uint32_t left_out = cut_middle(frames);
  Digest contents = Digest().add("native").add(left_out);
  modules_.update(frames, contents);
  return stacks_.define(
      contents, [frames = std::move(frames), left_out,
                 symbol = std::string(kernel != nullptr ? kernel : "")](EventQueue& events) {
        events.add_essential(
            trace::NativeStack{bytes_of(frames), left_out, events.intern_unless_empty(symbol)});
      });
}

void NativeStacks::remember(std::pair<Address, Address> edge, std::span<const Step> path,
                            StackId stack) {
  const std::size_t first = steps_.size();
  steps_.insert(steps_.end(), path.begin(), path.end());
  steps_.push_back({0, stack});
  branches_[edge] = first;
}

}  // namespace gprof_lite::injector::stacks
