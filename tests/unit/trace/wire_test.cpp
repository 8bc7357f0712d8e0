#include "trace/wire.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>

#include "analysis/summary/process_statistics.h"
#include "random_run.h"
#include "trace/api_names.h"
#include "trace/settings.h"
#include "transcript.h"

namespace gprof_lite::trace {
namespace {

Encoder random_stream(unsigned seed, EventSink* sent = nullptr) {
  Encoder stream(sent);
  RandomRun(seed, 300, seed % 2 == 0 ? RandomRun::Values::any : RandomRun::Values::few)(stream);
  return stream;
}

void feed_in_pieces(Bytes stream, auto& consumer, std::mt19937_64& random) {
  Decoder decoder;
  const std::size_t largest = 1 + (random() % (random() % 2 == 0 ? 10 : 3000));
  while (!stream.empty()) {
    const std::size_t size = std::min(stream.size(), 1 + (random() % largest));
    decoder.feed(stream.first(size), consumer);
    stream = stream.subspan(size);
  }
}

TEST(Wire, AStreamCutAnywhereDecodesToTheSameEvents) {
  std::set<std::uint8_t> tags;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    Transcript sent;
    Transcript received;
    const Encoder stream = random_stream(seed, &sent);
    Encoder echo(&received);
    feed_in_pieces(stream.bytes, echo, random);
    ASSERT_EQ(echo.tags, stream.tags) << "seed " << seed;
    ASSERT_EQ(received.lines(), sent.lines()) << "seed " << seed;
    tags.insert(echo.tags.begin(), echo.tags.end());
  }
  for_each_event_type([&](auto type) {
    EXPECT_EQ(tags.contains(type.kTag), type.kSender == Sender::injector) << type.kName;
  });
}

// Checks by the names of fields, and so does not rely on the field lists as the decoder does.
struct Inspector {
  template <class Event>
  void add(const Event& event) {
    if constexpr (requires { event.kind; }) check_kind(event.kind);
    if constexpr (requires { event.memory; }) check_kind(event.memory);
    if constexpr (requires { event.function.layer; }) check_kind(event.function.layer);
    if constexpr (requires { last_of(event.source); }) check_kind(event.source);
    if constexpr (requires { last_of(event.destination); }) check_kind(event.destination);
    if constexpr (requires { event.name; }) check_name(event.name);
    if constexpr (requires { event.kernel; }) check_name(event.kernel);
    if constexpr (requires { event.domain; }) check_name(event.domain);
    if constexpr (requires { event.host; }) check_name(std::max(event.host, event.command));
    if constexpr (std::is_same_v<Event, Name>) ++names;
    static_cast<EventSink&>(statistics).add(event);
  }
  static void check_kind(auto kind) { EXPECT_LE(kind, last_of(kind)); }
  void check_name(NameId name) const { EXPECT_LE(name, names); }

  NameId names = 0;
  analysis::ProcessStatistics statistics;
};

TEST(Wire, ADamagedStreamGivesOnlyValidEventsAndAReport) {
  std::map<bool, int> refused;
  for (unsigned seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    std::vector<std::byte> stream = random_stream(seed).bytes;
    for (int flip = 0; flip < 20; ++flip) {
      stream[random() % stream.size()] = static_cast<std::byte>(random());
    }
    Inspector inspector;
    try {
      feed_in_pieces(stream, inspector, random);
      ++refused[false];
    } catch (const WireError&) {
      ++refused[true];
    }
    EXPECT_NO_THROW(std::ignore = inspector.statistics.report());
  }
  EXPECT_GT(refused[true], 0);
  EXPECT_GT(refused[false], 0);
}

// The decoder's refusal, or how many events it passed on.
std::string outcome(const Limits& limits, const auto&... events) {
  std::vector<std::byte> stream;
  encode_signature(stream);
  (encode(events, stream), ...);
  Encoder echo;
  try {
    Decoder(limits).feed(stream, echo);
    return std::to_string(echo.tags.size()) + " passed";
  } catch (const WireError& error) {
    return error.what();
  }
}

TEST(Wire, FieldsOutOfRangeAreRefused) {
  const std::string refused = "an event with a field out of range";
  EXPECT_EQ(outcome({}, Kernel{.name = kNoName}), "1 passed");
  EXPECT_EQ(outcome({}, Kernel{.name = 1}), refused);
  EXPECT_EQ(outcome({}, ProcessStart{.command = 1}), refused);
  EXPECT_EQ(outcome({}, Marker{.domain = 1}), refused);
  EXPECT_EQ(outcome({}, FailedCall{.kernel = 1}), refused);
  EXPECT_EQ(outcome({}, Counter{.id = Counter::kMaxId}), refused);
  EXPECT_EQ(outcome({}, Counter{.label = 1}), refused);
  EXPECT_EQ(outcome({}, CounterValue{.reason = 1}), refused);
  EXPECT_EQ(outcome({}, CounterValue{.value = -1}), refused);
  EXPECT_EQ(outcome({}, CounterValue{.value = std::nan("")}), refused);
  EXPECT_EQ(outcome({}, Uncounted{.detail = 1}), refused);
  EXPECT_EQ(outcome({}, Problem{.kind = ProblemKind::cut_off}), refused);
  EXPECT_EQ(outcome({}, Problem{.kind = ProblemKind::not_shown}), refused);
  EXPECT_EQ(outcome({}, Copy{.kind = static_cast<CopyKind>(11)}), refused);
  EXPECT_EQ(outcome({}, ApiCall{.function = {1, static_cast<ApiLayer>(2)}}), refused);
}

// Makes each name, enumeration and double of each event invalid in turn.
TEST(Wire, EveryFieldWithARangeIsChecked) {
  for_each_event_type([]<class Event>(EventType<Event> type) {
    Event event{};
    event.fields([&]<class Field>(std::string_view column, Field& field, Constraint constraint) {
      if constexpr (std::is_enum_v<Field>) {
        field = static_cast<Field>(static_cast<int>(last_of(field)) + 1);
      } else if constexpr (std::is_same_v<Field, double>) {
        field = -1;
      } else if constexpr (std::is_integral_v<Field>) {
        if (constraint.meaning != Constraint::Meaning::name && constraint.max == 0) return;
        field = static_cast<Field>(std::uint64_t{constraint.max} + 1);
      } else {
        return;
      }
      EXPECT_EQ(outcome({}, event), "an event with a field out of range")
          << type.kName << '.' << column;
      field = {};
    });
  });
}

TEST(Wire, AnInjectorCannotSendWhatTheLauncherDecides) {
  using enum ProblemKind;
  const std::set<ProblemKind> launchers = {cut_off,           still_running,   bad_data,
                                           window_overrun,    damaged_profile, not_shown,
                                           unfinished_profile};
  for (int number = 0; number <= static_cast<int>(last_of(ProblemKind{})); ++number) {
    const auto kind = static_cast<ProblemKind>(number);
    EXPECT_EQ(outcome({}, Problem{.kind = kind}) == "1 passed", !launchers.contains(kind))
        << number;
  }
  const std::string refused = "an event with a field out of range";
  EXPECT_EQ(outcome({}, ProcessState{StateKind::replayed}), "1 passed");
  EXPECT_EQ(outcome({}, ProcessState{StateKind::bystander}), refused);
  EXPECT_EQ(outcome({}, ProcessState{StateKind::within_delay}), refused);
  EXPECT_EQ(outcome({}, ProcessState{StateKind::after_duration}), refused);
  EXPECT_EQ(outcome({}, RunEnd{}), refused);
}

TEST(Wire, AnotherSignatureOrAnUnknownTagIsRefused) {
  Encoder echo;
  Encoder other_version;
  other_version.bytes.back() ^= std::byte{1};
  EXPECT_THROW(Decoder().feed(other_version.bytes, echo), WireError);
  Encoder unknown_tag;
  unknown_tag.bytes.push_back(std::byte{0xFF});
  EXPECT_THROW(Decoder().feed(unknown_tag.bytes, echo), WireError);
}

TEST(Wire, AHugeNameIsCutBySenderAndRefusedByReceiverAtOnce) {
  EXPECT_EQ(outcome({}, Name{std::string(kMaxNameBytes + 1, 'n')}), "1 passed");
  Encoder stream;
  stream.bytes.push_back(std::byte{EventType<Name>::kTag});
  stream.bytes.resize(stream.bytes.size() + sizeof(Name), std::byte{0x7F});
  Encoder echo;
  EXPECT_THROW(Decoder().feed(stream.bytes, echo), WireError);
}

TEST(WireLimits, NamesAreCountedAndSoIsTheirText) {
  EXPECT_EQ(outcome({.names = 2}, Name{"a"}, Name{"b"}), "2 passed");
  EXPECT_EQ(outcome({.names = 2}, Name{"a"}, Name{"b"}, Name{""}), "more than 2 names");
  const Problem problem{1, "cd"};
  const ObjectName thread{"ef", {}, ObjectKind::thread};
  const Marker mark{.text = "not remembered"};
  EXPECT_EQ(outcome({.text_bytes = 6}, Name{"ab"}, problem, thread, problem, thread, mark),
            "6 passed");
  EXPECT_EQ(outcome({.text_bytes = 5}, Name{"ab"}, problem, thread), "more than 5 bytes of names");
}

TEST(WireLimits, DevicesAreCountedWhereverTheyAppear) {
  const auto after_device_0 = [](const auto& event) {
    return outcome({.devices = 1}, Device{0}, event);
  };
  const std::string refused = "more than 1 devices";
  const Queue other{1, 0, 0};
  EXPECT_EQ(after_device_0(Kernel{}), "2 passed");
  EXPECT_EQ(after_device_0(Device{1}), refused);
  EXPECT_EQ(after_device_0(Context{.device = 1}), refused);
  EXPECT_EQ(after_device_0(Kernel{.queue = other}), refused);
  EXPECT_EQ(after_device_0(DetailedKernel{{.queue = other}}), refused);
  EXPECT_EQ(after_device_0(Copy{.queue = other}), refused);
  EXPECT_EQ(after_device_0(Allocation{.queue = other}), refused);
  EXPECT_EQ(after_device_0(Memset{.queue = other}), refused);
  EXPECT_EQ(after_device_0(PeerCopy{{}, 0, 0, 1, 0}), refused);
  using Kind = UnifiedMemoryKind;
  EXPECT_EQ(after_device_0(UnifiedMemory{.source = 1, .kind = Kind::gpu_fault}), refused);
  EXPECT_EQ(after_device_0(UnifiedMemory{.source = 1, .kind = Kind::cpu_fault}), "2 passed");
}

TEST(WireLimits, AProblemThatRepeatsCountsOnce) {
  const Problem first{1, "a"};
  EXPECT_EQ(outcome({.problems = 1}, first, first, first), "3 passed");
  EXPECT_EQ(outcome({.problems = 1}, first, Problem{1, "b"}), "more than 1 different problems");
}

TEST(WireLimits, NamesOfTooManyObjectsAreLeftOutAndTheStreamGoesOn) {
  const ObjectName first{"a", {0, 1, 0}, ObjectKind::thread};
  const ObjectName second{"b", {0, 2, 0}, ObjectKind::thread};
  const ObjectName device{"c", {}, ObjectKind::device};
  EXPECT_EQ(outcome({.named_objects = 1}, first, second, first, device, Kernel{}), "4 passed");
}

TEST(WireLimits, TracingBeginsOnce) {
  EXPECT_EQ(outcome({}, DriverReady{}, DriverReady{}), "1 passed");
}

TEST(ApiNames, LoseTheirVersionAndStreamSuffixes) {
  EXPECT_EQ(callback_name({211, ApiLayer::runtime}), "cudaLaunchKernel_v7000");
  EXPECT_EQ(callback_name({307, ApiLayer::driver}), "cuLaunchKernel");
  EXPECT_EQ(callback_name({60000, ApiLayer::driver}), "");
  EXPECT_EQ(plain_name("cudaStreamGetCaptureInfo_v2_ptsz_v11030"), "cudaStreamGetCaptureInfo");
  EXPECT_EQ(plain_name("cuMemcpyHtoD_v2_ptds"), "cuMemcpyHtoD");
  EXPECT_EQ(plain_name("__cudaLaunchKernel_v13000"), "__cudaLaunchKernel");
}

TEST(Settings, SurviveTheEnvironment) {
  const Settings changed{false, false,      false, false, false, false, false, false, true,
                         true,  true,       true,  true,  true,  true,  true,  true,  250,
                         true,  9,          true,  50,    true,  true,  true,  64,    4095,
                         7,     UINT64_MAX, 1000,  100,   500,   250};
  EXPECT_EQ(settings_from_text(to_text(changed)), changed);
  EXPECT_EQ(settings_from_text(to_short_text(changed)), changed);
  EXPECT_EQ(to_short_text({.from_start = false, .queue_mb = 102}), "from-start=0,queue-mb=102");
  EXPECT_EQ(settings_from_text(to_text(Settings{})), Settings{});
  EXPECT_EQ(settings_from_text(""), Settings{});
}

}  // namespace
}  // namespace gprof_lite::trace
