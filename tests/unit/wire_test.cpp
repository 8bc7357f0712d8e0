#include "trace/wire.h"

#include <gtest/gtest.h>

#include <random>

#include "reporters/process_statistics.h"
#include "trace/api_names.h"
#include "trace/settings.h"

namespace gprof_lite::trace {
namespace {

using Stream = std::vector<std::byte>;

// Encodes what it is given, so a faithful decoder reproduces its input.
struct Echo {
  Echo() { encode_signature(bytes); }
  template <class Event>
  void add(const Event& event) {
    encode(event, bytes);
    // The address of a text is the sender's own affair.
    if constexpr (HasText<Event>) {
      const std::size_t length = std::min(event.text.size(), kMaxNameBytes);
      const std::size_t at = bytes.size() - length - sizeof event + offsetof(Event, text);
      static const std::string elsewhere(kMaxNameBytes, ' ');
      const std::string_view anywhere = std::string_view(elsewhere).substr(0, length);
      std::memcpy(&bytes[at], &anywhere, sizeof(std::string_view));
    }
  }
  Stream bytes;
};

Stream random_stream(std::mt19937_64& random) {
  Echo stream;
  NameId names = 0;
  const auto word = [&random] { return static_cast<std::uint32_t>(random()); };
  for (int index = 0; index < 300; ++index) {
    const Span time{random(), random()};
    switch (random() % 7) {
      case 0:
        stream.add(Name{std::string(random() % (random() % 8 == 0 ? 5000 : 20), 'n')});
        ++names;
        break;
      case 1:
        stream.add(Kernel{.time = time, .correlation = word(), .name = word() % (names + 1)});
        break;
      case 2:
        stream.add(ApiCall{time, {211, ApiLayer::runtime}, word(), word(), word()});
        break;
      case 3:
        stream.add(Copy{.time = time, .bytes = random(), .kind = CopyKind::peer_to_peer});
        break;
      case 4:
        stream.add(UnifiedMemory{.time = time,
                                 .value = random(),
                                 .source = word(),
                                 .kind = static_cast<UnifiedMemoryKind>(random() % 9)});
        break;
      case 5:
        stream.add(Marker{.time = time.start,
                          .text = std::string(random() % 40, 'm'),
                          .id = word() % 8,
                          .kind = static_cast<MarkerKind>(random() % 3)});
        break;
      default:
        stream.add(DriverReady{1});
    }
  }
  return stream.bytes;
}

TEST(Wire, AStreamCutAnywhereDecodesToTheSameEvents) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const Stream stream = random_stream(random);
    Decoder decoder;
    Echo echo;
    const std::size_t largest = 1 + (random() % (seed % 2 == 0 ? 10 : 3000));
    for (Bytes rest = stream; !rest.empty();) {
      const std::size_t size = std::min(rest.size(), 1 + (random() % largest));
      decoder.feed(rest.first(size), echo);
      rest = rest.subspan(size);
    }
    ASSERT_EQ(echo.bytes, stream) << "seed " << seed;
  }
}

TEST(Wire, ADamagedStreamIsRefusedOrStillGivesAReport) {
  int refused = 0;
  int accepted = 0;
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937_64 random(seed);
    Stream stream = random_stream(random);
    for (int flip = 0; flip < 10; ++flip) {
      stream[random() % stream.size()] = static_cast<std::byte>(random());
    }
    reporters::ProcessStatistics statistics;
    try {
      Decoder().feed(stream, static_cast<EventSink&>(statistics));
      ++accepted;
    } catch (const WireError&) {
      ++refused;
    }
    EXPECT_NO_THROW(std::ignore = statistics.report()) << "seed " << seed;
  }
  EXPECT_GT(refused, 0);
  EXPECT_GT(accepted, 0);
}

template <class Event>
void decode_one(const Event& event) {
  Echo stream;
  stream.add(event);
  Echo echo;
  Decoder().feed(stream.bytes, echo);
}

TEST(Wire, FieldsOutOfRangeAreRefused) {
  EXPECT_NO_THROW(decode_one(Kernel{.name = kNoName}));
  EXPECT_THROW(decode_one(Kernel{.name = 1}), WireError);
  EXPECT_THROW(decode_one(ProcessStart{.command = 1}), WireError);
  EXPECT_THROW(decode_one(Marker{.domain = 1}), WireError);
  EXPECT_THROW(decode_one(Problem{.kind = ProblemKind::cut_off}), WireError);
  EXPECT_THROW(decode_one(Copy{.kind = static_cast<CopyKind>(11)}), WireError);
  EXPECT_THROW(decode_one(ApiCall{.function = {1, static_cast<ApiLayer>(2)}}), WireError);
}

TEST(Wire, AHugeNameIsCutBySenderAndRefusedByReceiverAtOnce) {
  EXPECT_NO_THROW(decode_one(Name{std::string(kMaxNameBytes + 1, 'n')}));
  Echo stream;
  stream.bytes.push_back(wire_tag<Name>());
  stream.bytes.resize(stream.bytes.size() + sizeof(Name), std::byte{0x7F});
  Echo echo;
  EXPECT_THROW(Decoder().feed(stream.bytes, echo), WireError);
}

TEST(ApiNames, LoseTheirVersionAndStreamEndings) {
  EXPECT_EQ(callback_name({211, ApiLayer::runtime}), "cudaLaunchKernel_v7000");
  EXPECT_EQ(callback_name({307, ApiLayer::driver}), "cuLaunchKernel");
  EXPECT_EQ(callback_name({60000, ApiLayer::driver}), "");
  EXPECT_EQ(plain_name("cudaStreamGetCaptureInfo_v2_ptsz_v11030"), "cudaStreamGetCaptureInfo");
  EXPECT_EQ(plain_name("cuMemcpyHtoD_v2_ptds"), "cuMemcpyHtoD");
  EXPECT_EQ(plain_name("__cudaLaunchKernel_v13000"), "__cudaLaunchKernel");
}

TEST(Settings, SurviveTheEnvironment) {
  const Settings changed{false, false, false, false, false, false,
                         false, true,  true,  true,  64,    4095};
  EXPECT_EQ(settings_from_text(to_text(changed)), changed);
  EXPECT_EQ(settings_from_text(to_text(Settings{})), Settings{});
  EXPECT_EQ(settings_from_text(""), Settings{});
}

}  // namespace
}  // namespace gprof_lite::trace
