// How events travel from an injector to the launcher.
//
//   stream = signature event*
//   event  = tag:u8 struct text?         the struct as it lies in memory, then its `text`
//
// Both ends are one build on one machine, so this is no stored format: any change to an event needs
// only a new kSignature. The decoder trusts nothing that it reads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "trace/events.h"
#include "trace/quota.h"

namespace gprof_lite::trace {

using Bytes = std::span<const std::byte>;

inline constexpr std::string_view kSignature = "gprofl05";
inline constexpr std::size_t kMaxNameBytes = std::size_t{1} << 20;

// An event's tag is its place in this list.
using WireEvents =
    std::tuple<Kernel, ApiCall, DetailedKernel, Marker, Copy, Memset, UnifiedMemory, PeerCopy, Name,
               Allocation, ProcessStart, ProcessEnd, DriverReady, Device, Context, Stream,
               ObjectName, ApiName, ApiMuted, Window, Problem, FailedCall, CaughtUp, Job, Counter,
               CounterValue, Uncounted, ProcessState>;

template <class Event>
concept HasText = requires(Event event) { event.text; };

template <class Event, std::size_t Index = 0>
constexpr std::byte wire_tag() {
  if constexpr (std::is_same_v<Event, std::tuple_element_t<Index, WireEvents>>) {
    return static_cast<std::byte>(Index);
  } else {
    return wire_tag<Event, Index + 1>();
  }
}

constexpr bool is_from_injector(ProblemKind kind) {
  return kind <= ProblemKind::flush_timed_out ||
         (kind >= ProblemKind::cupti_mismatch && kind <= ProblemKind::graph_lower_bound) ||
         kind == ProblemKind::slow_replay;
}

void encode_signature(std::vector<std::byte>& out);

// Text past kMaxNameBytes is left out.
template <class Event>
void encode(Event event, std::vector<std::byte>& out) {
  static_assert(std::is_trivially_copyable_v<Event>);
  Bytes text;
  if constexpr (HasText<Event>) {
    event.text = event.text.substr(0, kMaxNameBytes);
    text = std::as_bytes(std::span(event.text));
  }
  const Bytes bytes = std::as_bytes(std::span(&event, 1));
  out.push_back(wire_tag<Event>());
  out.insert(out.end(), bytes.begin(), bytes.end());
  out.insert(out.end(), text.begin(), text.end());
}

class WireError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Turns one stream, cut into pieces anywhere, back into events. An event that reaches the consumer
// has its enumerations in range and refers only to names that came before it. A stream that goes
// past the limits is refused, and only its first DriverReady is passed on.
class Decoder {
 public:
  Decoder() : Decoder(Limits{}) {}
  explicit Decoder(const Limits& limits);

  // Calls consumer.add(event) for each whole event. Throws WireError at the first bad one.
  template <class Consumer>
  void feed(Bytes bytes, Consumer& consumer) {
    while (!partial_.empty() && !bytes.empty()) {
      const std::size_t step = std::min(bytes.size(), std::max(partial_.size(), kJoinStep));
      const Bytes more = bytes.first(step);
      partial_.insert(partial_.end(), more.begin(), more.end());
      const std::size_t left = decode_all(partial_, consumer).size();
      if (left <= step) {
        // What is left lies wholly in the new piece, which can be read in place from there.
        partial_.clear();
        bytes = bytes.subspan(step - left);
      } else {
        bytes = bytes.subspan(step);
      }
    }
    const Bytes rest = decode_all(bytes, consumer);
    partial_.insert(partial_.end(), rest.begin(), rest.end());
  }

 private:
  static constexpr std::size_t kJoinStep = 256;

  // Returns the bytes of a last event that is not whole.
  template <class Consumer>
  Bytes decode_all(Bytes bytes, Consumer& consumer) {
    if (!signed_) {
      if (bytes.size() < kSignature.size()) return bytes;
      check_signature(bytes);
      bytes = bytes.subspan(kSignature.size());
    }
    while (!bytes.empty()) {
      const std::size_t used = decode_tagged(bytes, consumer);
      if (used == 0) break;
      bytes = bytes.subspan(used);
    }
    return bytes;
  }

  // Returns the size of the first event, or 0 if it is not whole.
  template <class Consumer, std::size_t Index = 0>
  std::size_t decode_tagged(Bytes bytes, Consumer& consumer) {
    if constexpr (Index == std::tuple_size_v<WireEvents>) {
      throw WireError("an event of an unknown kind");
    } else {
      if (bytes[0] != static_cast<std::byte>(Index)) {
        return decode_tagged<Consumer, Index + 1>(bytes, consumer);
      }
      std::tuple_element_t<Index, WireEvents> event;
      const std::size_t size = read(bytes.subspan(1), event);
      if (size == 0) return 0;
      if (admit(event)) consumer.add(std::as_const(event));
      return 1 + size;
    }
  }

  template <class Event>
  std::size_t read(Bytes bytes, Event& event) {
    std::size_t size = sizeof event;
    if (bytes.size() < size) return 0;
    std::memcpy(static_cast<void*>(&event), bytes.data(), size);
    if (!valid(event)) throw WireError("an event with a field out of range");
    if constexpr (HasText<Event>) {
      // Of the sender's view, only the length means anything here.
      const std::size_t length = event.text.size();
      if (length > kMaxNameBytes) throw WireError("a name longer than 1 MiB");
      if (bytes.size() < size + length) return 0;
      event.text = {reinterpret_cast<const char*>(bytes.data()) + size, length};
      size += length;
    }
    if constexpr (std::is_same_v<Event, Name>) ++names_;
    return size;
  }
  void check_signature(Bytes bytes);

  bool admit(const ObjectName& name) { return quota_.admit(name); }
  // The launcher answers each with a line that holds the whole command.
  bool admit(const DriverReady& /*event*/) { return !std::exchange(ready_, true); }
  bool admit(const auto& event) {
    quota_.count(event);
    return true;
  }

  static bool in_range(auto... kinds) { return ((kinds <= last_of(kinds)) && ...); }

  template <class Event>
  [[nodiscard]] bool valid(const Event& event) const {
    if constexpr (std::is_base_of_v<Kernel, Event> || std::is_same_v<Event, Device>) {
      return event.name <= names_;
    } else if constexpr (std::is_same_v<Event, ApiName>) {
      return event.name <= names_ && in_range(event.function.layer);
    } else if constexpr (std::is_same_v<Event, FailedCall>) {
      return event.kernel <= names_ && in_range(event.function.layer);
    } else if constexpr (std::is_same_v<Event, Counter>) {
      return event.id < Counter::kMaxId &&
             std::max({event.name, event.label, event.dimension}) <= names_ &&
             in_range(event.kind, event.unit);
    } else if constexpr (std::is_same_v<Event, CounterValue>) {
      return std::max(event.kernel, event.reason) <= names_ && is_sound_value(event.value);
    } else if constexpr (std::is_same_v<Event, Uncounted>) {
      return std::max(event.kernel, event.detail) <= names_ && in_range(event.kind);
    } else if constexpr (requires { event.function; }) {
      return in_range(event.function.layer);
    } else if constexpr (std::is_same_v<Event, ProcessStart>) {
      return event.host <= names_ && event.command <= names_;
    } else if constexpr (std::is_base_of_v<Copy, Event>) {
      return in_range(event.kind, event.source, event.destination);
    } else if constexpr (requires { event.memory; }) {
      return in_range(event.memory);
    } else if constexpr (std::is_same_v<Event, Marker>) {
      return event.domain <= names_ && in_range(event.kind);
    } else if constexpr (std::is_same_v<Event, Problem>) {
      return is_from_injector(event.kind);
    } else if constexpr (std::is_same_v<Event, ProcessState>) {
      return event.kind == StateKind::replayed;
    } else if constexpr (requires { event.kind; }) {
      return in_range(event.kind);
    } else {
      return true;
    }
  }

  std::vector<std::byte> partial_;
  Quota quota_;
  NameId names_ = 0;
  bool signed_ = false;
  bool ready_ = false;
};

}  // namespace gprof_lite::trace
