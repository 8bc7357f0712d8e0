// Seeded streams of events, for property tests and as the fuzzers' first inputs.
#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "trace/stream.h"
#include "trace/wire.h"

namespace gprof_lite::trace {

// Encodes those events that an injector could have sent, and shows them to `sent`, if there is one.
struct Encoder {
  explicit Encoder(EventSink* witness = nullptr) : sent(witness) { encode_signature(bytes); }

  void add(const RunEnd& /*event*/) {}

  template <class Event>
  void add(const Event& event) {
    if constexpr (std::is_same_v<Event, Problem>) {
      if (!is_from_injector(event.kind)) return;
    }
    encode(event, bytes);
    tags.push_back(wire_tag<Event>());
    if (sent != nullptr) sent->add(event);
  }

  EventSink* sent;
  std::vector<std::byte> bytes;
  std::vector<std::byte> tags;
};

// A run with every kind of event, and many equal times.
class RandomRun {
 public:
  enum class Values : std::uint8_t {
    any,  // from the whole of each field's range
    few,  // so that ids meet: a range its end, a launch its kernel
  };

  RandomRun(unsigned seed, int events, Values values = Values::any)
      : random_(seed), events_(events), values_(values) {
    texts_.emplace_back(values == Values::any ? 5000 : 300, 'T');
  }

  void operator()(auto& sink) {
    for (const std::string& text : texts_) sink.add(Name{text});
    sink.add(ProcessStart{time(), word(), word(), name(), 1});
    sink.add(Job{word()});
    if (below(8) != 0) sink.add(DriverReady{flag()});
    for (std::uint32_t id = 0, devices = below(3); id < devices; ++id) {
      Device device{id, name(), {}, {}, flag()};
      std::array<std::uint64_t, sizeof device.properties / 8> properties{};
      std::ranges::generate(properties, std::ref(random_));
      device.properties = std::bit_cast<trace::DeviceProperties>(properties);
      std::ranges::generate(device.uuid, [&] { return byte(); });
      sink.add(device);
    }
    for (std::uint32_t id = 0; id < kCounters; ++id) {
      sink.add(Counter{id, name(), name(), name(), any<CounterKind>(), any<CounterUnit>()});
    }
    for (int i = 0; i < events_; ++i) add_one(sink);
    if (flag() != 0) sink.add(CaughtUp{time()});
    if (flag() != 0) sink.add(ProcessEnd{time()});
    if (flag() != 0) sink.add(RunEnd{time(), byte(), static_cast<std::int32_t>(below(65))});
  }

 private:
  static constexpr Nanoseconds kEpoch = 1'700'000'000'000'000'000;
  static constexpr std::uint32_t kCounters = 4;

  std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(random_() % limit); }
  std::uint64_t wide() {
    const std::uint32_t shift = values_ == Values::few ? 62 : below(64);
    return random_() >> shift;
  }
  std::uint32_t word() { return static_cast<std::uint32_t>(wide()); }
  std::uint8_t byte() { return static_cast<std::uint8_t>(random_()); }
  std::uint8_t flag() { return static_cast<std::uint8_t>(below(2)); }
  Nanoseconds time() { return below(20) == 0 ? 0 : kEpoch + below(40); }
  Span span() { return {time(), time()}; }
  Queue queue() { return {below(4), word(), word()}; }
  NameId name() { return below(texts_.size() + 1); }
  std::string_view text() { return texts_[below(texts_.size())]; }
  std::array<std::uint32_t, 3> triple() { return {word(), word(), word()}; }
  template <class Kind>
  Kind any() {
    return static_cast<Kind>(below(static_cast<std::size_t>(last_of(Kind{})) + 1));
  }
  MemoryKind memory() { return any<MemoryKind>(); }
  ApiFunction function() {
    constexpr std::uint32_t kLaunch = 211;  // the runtime's
    return {static_cast<std::uint16_t>(kLaunch + word()), any<ApiLayer>()};
  }
  Kernel kernel() {
    return {span(), queue(), word(), name(), triple(), triple(), word(), word(), word(), flag()};
  }
  Copy copy() {
    return {span(),   queue(),  word(), wide() / 2, any<CopyKind>(),
            memory(), memory(), byte(), word()};
  }
  // With zeros in the words that its kind does not use.
  ObjectName object_name() {
    switch (below(4)) {
      case 0:
        return {text(), {word(), word(), 0}, ObjectKind::thread};
      case 1:
        return {text(), {word(), 0, 0}, ObjectKind::device};
      case 2:
        return {text(), {word(), word(), 0}, ObjectKind::context};
      default:
        return {text(), triple(), ObjectKind::stream};
    }
  }

  void add_one(auto& sink) {
    switch (below(20)) {
      case 0:
        return sink.add(kernel());
      case 1:
        return sink.add(DetailedKernel{kernel(), time(), time(), time(),
                                       static_cast<std::int64_t>(wide()), wide(), wide(), word(),
                                       word(), word(), triple(), byte()});
      case 2:
        return sink.add(copy());
      case 3:
        return sink.add(PeerCopy{copy(), below(4), word(), below(4), word()});
      case 4:
        return sink.add(Memset{span(), queue(), word(), wide() / 2, memory(),
                               static_cast<std::uint16_t>(word()), word(), word()});
      case 5:
        return sink.add(
            Allocation{time(), queue(), word(), below(5), wide() / 2, memory(), flag()});
      case 6:
        return sink.add(ApiCall{span(), function(), word(), word(), word()});
      case 7:
        return sink.add(ApiName{function(), 1 + below(texts_.size())});
      case 8:
        return sink.add(ApiMuted{function()});
      case 9:
        return sink.add(Marker{time(), text(), word(), word(), name(),
                               flag() != 0 ? MarkerKind::range_start : MarkerKind::mark});
      case 10:
        return sink.add(Marker{time(), {}, word(), word(), name(), MarkerKind::range_end});
      case 11:
        return sink.add(object_name());
      case 12:
        return sink.add(UnifiedMemory{span(), wide(), wide(), word(), word(), word(),
                                      any<UnifiedMemoryKind>()});
      case 13:
        return sink.add(Window{time(), flag()});
      case 14:
        if (below(8) == 0) return sink.add(ProcessState{StateKind::replayed});
        return sink.add(Problem{wide(), text(), static_cast<ProblemKind>(below(16))});
      case 15:
        return sink.add(Context{word(), below(4), word()});
      case 16:
        return sink.add(FailedCall{time(), wide(), function(), (700U * flag()) + word(), name()});
      case 17:
        return sink.add(CounterValue{queue(), word(), name(), below(kCounters), wide(),
                                     static_cast<double>(wide()) / (1 + below(3)),
                                     flag() * name()});
      case 18:
        return sink.add(Uncounted{wide(), below(4), name(), name(), any<SkipKind>()});
      default:
        return sink.add(Stream{word(), word(), static_cast<std::int32_t>(word()), word(), word()});
    }
  }

  std::mt19937_64 random_;
  int events_;
  Values values_;
  std::vector<std::string> texts_ = {"./app",
                                     "",
                                     "-- null --",
                                     "it's \"x\", y\n",
                                     {"a\0b", 3},
                                     {"a\0c", 3},
                                     "\xff\xc3(\x1b[31m",
                                     "123",
                                     "_Z3addIfLi4EEvPT_PKS0_"};
};

}  // namespace gprof_lite::trace
